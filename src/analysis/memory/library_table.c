/* The library's functions, as data. library.h explains the signatures. */
#include "analysis/memory/library.h"

enum {
    MATH = LIBRARY_MATH,
    DOMAIN = LIBRARY_MATH | EFFECT_SETS_EDOM,
    RANGE = LIBRARY_MATH | EFFECT_SETS_ERRNO,
    WIDTHS = LIBRARY_WIDTHS,
    LOCALE = LIBRARY_LOCALE,
    PARSES = LIBRARY_LOCALE | EFFECT_SETS_ERRNO,
    ALLOCATES = EFFECT_ALLOCATES | EFFECT_SETS_ERRNO,
    ORDERED = EFFECT_ORDERED,
    IO = EFFECT_ORDERED | EFFECT_SETS_ERRNO,
    OUTSIDE = LIBRARY_READS_OUTSIDE | LIBRARY_WRITES_OUTSIDE,
    LEAVES = EFFECT_ORDERED | EFFECT_LEAVES,
    ENVIRONMENT = EFFECT_ORDERED | EFFECT_THREAD,
};

const LibraryEntry library_table[] = {
    /* math.h */
    {"fabs copysign fmax fmin fmaxmag fminmag", "-:", MATH, 1},
    {"ceil floor trunc round roundeven rint nearbyint lrint llrint lround llround fma", "-:", MATH, 4},
    {"logb significand nextup nextdown", "-:", MATH, 10},
    {"atan tanh asinh cbrt erf", "-:", MATH, 50},
    {"frexp modf", "-:o", MATH, 10},
    {"nan nans", "-:r", MATH, 10},
    {"sqrt", "-:", DOMAIN, 15},
    {"ilogb llogb", "-:", DOMAIN, 10},
    {"fmod remainder drem", "-:", DOMAIN, 40},
    {"remquo", "-:o", DOMAIN, 40},
    {"sin cos tan asin acos acosh", "-:", DOMAIN, 50},
    {"sincos", "-:oo", DOMAIN, 70},
    {"fdim ldexp scalbn scalbln nextafter nexttoward", "-:", RANGE, 10},
    {"exp exp2 exp10 expm1 hypot", "-:", RANGE, 35},
    {"sinh cosh atan2 erfc", "-:", RANGE, 70},
    {"log log2 log10 log1p atanh scalb", "-:", DOMAIN | RANGE, 35},
    {"pow", "-:", DOMAIN | RANGE, 80},
    {"tgamma j0 j1 jn y0 y1 yn", "-:", DOMAIN | RANGE, 150},
    {"lgamma gamma", "-:", RANGE | LIBRARY_SETS_SIGNGAM, 100},
    {"lgamma_r lgammaf_r lgammal_r", "-:o", RANGE, 100},
    {"isnan isinf finite isfinite isnormal signbit fpclassify isinf_sign issignaling inf huge_val __isnan "
     "__isinf __finite __signbit __fpclassify __issignaling isgreater isgreaterequal isless islessequal "
     "islessgreater isunordered",
     "-:", MATH, 2},
    {"powi", "-:", MATH, 20},

    /* complex.h */
    {"creal cimag conj cproj complex", "-:", MATH, 1},
    {"cabs carg csqrt cexp clog cpow csin ccos ctan casin cacos catan csinh ccosh ctanh casinh cacosh catanh",
     "-:", DOMAIN | RANGE, 100},

    /* fenv.h */
    {"fegetround fesetround feclearexcept feraiseexcept fetestexcept feenableexcept fedisableexcept "
     "fegetexcept",
     "-:", ENVIRONMENT, 30},
    {"fegetenv feholdexcept fegetexceptflag", "-:o", ENVIRONMENT, 100},
    {"fesetenv feupdateenv fesetexceptflag", "-:r", ENVIRONMENT, 100},

    /* string.h and strings.h */
    {"memcpy memmove memcpy_inline", "0:ds", 0, 30},
    {"mempcpy", "+:ds", 0, 30},
    {"bcopy", "-:sd", 0, 30},
    {"memset", "0:z", 0, 30},
    {"bzero", "-:z", 0, 30},
    {"explicit_bzero", "-:w", 0, 30},
    {"memccpy", "+:WR", 0, 30},
    {"strlen strnlen wcslen", "-:r", 0, 20},
    {"memcmp bcmp strcmp strncmp strspn strcspn strverscmp wcscmp wcsncmp", "-:rr", 0, 20},
    {"strcasecmp strncasecmp strcoll", "-:rr", PARSES, 40},
    {"memchr memrchr rawmemchr strchr strrchr strchrnul index rindex", "+:r", 0, 20},
    {"strstr strpbrk memmem", "+:rr", 0, 60},
    {"strcasestr", "+:rr", LOCALE, 100},
    {"strcpy strncpy wcscpy wcsncpy", "0:wr", 0, 30},
    {"stpcpy stpncpy", "+:wr", 0, 30},
    {"strcat strncat", "0:ur", 0, 40},
    {"strxfrm", "-:wr", PARSES, 100},
    {"strdup strndup", "n:r", ALLOCATES, 80},
    {"strtok", "-:xr", ORDERED | OUTSIDE, 50},
    {"strtok_r", "-:xrx", OUTSIDE, 50},
    {"strsep", "-:xr", OUTSIDE, 50},
    {"strerror strsignal", "-:", IO | OUTSIDE | EFFECT_THREAD, 100},

    /* ctype.h, and the tables behind glibc's macros */
    {"isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit "
     "isascii "
     "toascii tolower toupper",
     "-:", LOCALE, 3},
    {"__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc", "t:", LOCALE, 1},

    /* stdlib.h and inttypes.h */
    {"malloc calloc aligned_alloc memalign valloc pvalloc", "n:", ALLOCATES, 60},
    {"realloc reallocarray", "r:u", ALLOCATES, 100},
    {"posix_memalign", "-:n", ALLOCATES, 100},
    {"free", "-:w", EFFECT_ALLOCATES, 40},
    {"alloca alloca_with_align", "n:", EFFECT_DEEP_STACK, 2},
    {"abs labs llabs imaxabs", "-:", 0, 1},
    {"div ldiv lldiv imaxdiv", "-:", 0, 25},
    {"atoi atol atoll atof", "-:r", PARSES, 60},
    {"strtol strtoll strtoul strtoull strtoimax strtoumax strtof strtod strtold", "-:re", PARSES, 80},
    {"qsort", "-:qc", EFFECT_SETS_ERRNO, 1000},
    {"bsearch", "1:kkc", 0, 100},
    {"rand srand random srandom drand48 lrand48 mrand48 srand48", "-:", ORDERED, 20},
    {"erand48 nrand48 jrand48", "-:u", ORDERED, 20},
    {"rand_r", "-:u", 0, 10},
    {"getenv secure_getenv", "-:r", LIBRARY_READS_OUTSIDE, 100},
    {"exit _exit _Exit quick_exit abort trap", "-:", LEAVES, 100},
    {"__assert_fail __assert_perror_fail __assert", "-:r*", LEAVES, 100},

    /* errno.h, and others that tell the threads apart whatever their attributes say */
    {"__errno_location __h_errno_location", "e:", EFFECT_THREAD, 1},
    {"pthread_self gettid sched_getcpu thrd_current omp_get_thread_num omp_get_num_threads "
     "omp_get_max_threads "
     "omp_in_parallel __res_state",
     "-:", EFFECT_THREAD, 5},

    /* stdio.h */
    {"printf", "-:p", IO | LOCALE, 400},
    {"fprintf", "-:fp", IO | LOCALE, 400},
    {"dprintf", "-:p", IO | LOCALE, 2000},
    {"sprintf snprintf", "-:wp", PARSES, 300},
    {"asprintf", "-:np", ALLOCATES | LOCALE, 400},
    {"vprintf", "-:pv", IO | LOCALE, 400},
    {"vfprintf", "-:fpv", IO | LOCALE, 400},
    {"vsprintf vsnprintf", "-:wpv", PARSES, 300},
    {"scanf", "-:i", IO | LOCALE, 400},
    {"fscanf", "-:fi", IO | LOCALE, 400},
    {"sscanf", "-:ri", PARSES, 300},
    {"vscanf", "-:iv", IO | LOCALE, 400},
    {"vfscanf", "-:fiv", IO | LOCALE, 400},
    {"vsscanf", "-:riv", PARSES, 300},
    {"getchar putchar getchar_unlocked putchar_unlocked", "-:", IO, 15},
    {"getc fgetc putc fputc ungetc getc_unlocked fgetc_unlocked putc_unlocked fputc_unlocked feof ferror "
     "clearerr fileno",
     "-:f", IO, 15},
    {"fflush fclose fseek fseeko ftell ftello rewind", "-:f", IO, 1000},
    {"puts", "-:r", IO, 60},
    {"fputs fputs_unlocked", "-:rf", IO, 60},
    {"fgets fgets_unlocked", "0:wf", IO, 80},
    {"getline getdelim", "-:guf", IO | ALLOCATES, 100},
    {"fread fread_unlocked", "-:Wf", IO, 100},
    {"fwrite fwrite_unlocked", "-:Rf", IO, 100},
    {"fgetpos", "-:fo", IO, 100},
    {"fsetpos", "-:fr", IO, 1000},
    {"fopen fopen64 rename", "-:rr", IO, 5000},
    {"fdopen remove", "-:r", IO, 5000},
    {"freopen", "-:rrf", IO, 5000},
    {"tmpfile", "-:", IO, 5000},
    {"perror", "-:r", IO | EFFECT_THREAD, 2000},

    /* unistd.h, fcntl.h, time.h and their kin */
    {"read pread", "-:W", IO, 1000},
    {"write pwrite", "-:R", IO, 1000},
    {"open creat unlink access", "-:r", IO, 3000},
    {"close lseek isatty dup dup2 fsync sysconf getpid getppid getpagesize sleep usleep", "-:", IO, 500},
    {"stat lstat", "-:ro", IO, 2000},
    {"fstat pipe", "-:w", IO, 1000},
    {"nanosleep", "-:ro", IO, 5000},
    {"clock omp_get_wtime", "-:", ORDERED, 100},
    {"time timespec_get", "-:o", IO, 30},
    {"gettimeofday", "-:ow", IO, 30},
    {"clock_gettime clock_getres getrusage", "-:o", IO | EFFECT_THREAD, 30},
    {"difftime htonl htons ntohl ntohs", "-:", 0, 2},

    /* Builtins */
    {"expect expect_with_probability unpredictable unreachable assume bswap16 bswap32 bswap64 __bswap_16 "
     "__bswap_32 __bswap_64 rotateleft32 rotateleft64 rotateright32 rotateright64",
     "-:", 0, 1},
    {"popcount parity clz ctz ffs clrsb", "-:", WIDTHS, 2},
    {"constant_p classify_type object_size dynamic_object_size prefetch", "-:-*", 0, 1},
    {"assume_aligned", "0:-", 0, 1},
    {"add_overflow sub_overflow mul_overflow sadd_overflow saddl_overflow saddll_overflow uadd_overflow "
     "uaddl_overflow uaddll_overflow ssub_overflow ssubl_overflow ssubll_overflow usub_overflow "
     "usubl_overflow "
     "usubll_overflow smul_overflow smull_overflow smulll_overflow umul_overflow umull_overflow "
     "umulll_overflow",
     "-:o", 0, 2},
    {"va_start va_end va_copy", "-:u*", 0, 2},
    {"__sync_fetch_and_add __sync_fetch_and_sub __sync_fetch_and_or __sync_fetch_and_and "
     "__sync_fetch_and_xor "
     "__sync_fetch_and_nand __sync_add_and_fetch __sync_sub_and_fetch __sync_or_and_fetch "
     "__sync_and_and_fetch "
     "__sync_xor_and_fetch __sync_nand_and_fetch __sync_bool_compare_and_swap __sync_val_compare_and_swap "
     "__sync_lock_test_and_set __sync_lock_release __sync_synchronize __atomic_load __atomic_load_n "
     "__atomic_store __atomic_store_n __atomic_exchange __atomic_exchange_n __atomic_compare_exchange "
     "__atomic_compare_exchange_n __atomic_fetch_add __atomic_fetch_sub __atomic_fetch_and __atomic_fetch_or "
     "__atomic_fetch_xor __atomic_fetch_nand __atomic_add_fetch __atomic_sub_fetch __atomic_and_fetch "
     "__atomic_or_fetch __atomic_xor_fetch __atomic_nand_fetch __atomic_test_and_set __atomic_clear "
     "__atomic_thread_fence __atomic_signal_fence __c11_atomic_thread_fence __c11_atomic_signal_fence",
     "-:x*", ORDERED | WIDTHS, 20},

    {NULL, NULL, 0, 0},
};
