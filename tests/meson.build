# Every unit/NAME.c is a g_test program, built by `ninja tests/unit-NAME`, or all by `ninja unit-tests`.
# The Makefile has this list made again when the folder changes.
unit_tests = []
foreach path : run_command('sh', '-c', 'cd "$0" && ls unit/*.c', meson.current_source_dir(),
    check: true).stdout().split()
  name = import('fs').stem(path)
  program = executable('unit-' + name, path, dependencies: heddle_core, build_by_default: false)
  test(name, program, protocol: 'tap', timeout: 300,
    env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'G_TEST_BUILDDIR': meson.current_build_dir()})
  unit_tests += program
endforeach
alias_target('unit-tests', unit_tests)
