project('heddle', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
llvm_config = find_program('llvm-config-19')
llvm_include = run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm_libraries = run_command(llvm_config, '--libdir', check: true).stdout().strip()

# Never link libLLVM itself: it exports an isl of its own.
libclang = declare_dependency(
  dependencies: cc.find_library('clang', dirs: llvm_libraries),
  include_directories: include_directories(llvm_include, is_system: true))
libraries = [
  dependency('glib-2.0', include_type: 'system'),
  dependency('gio-2.0', include_type: 'system'),
  dependency('isl'),
  dependency('jansson'),
  dependency('hwloc'),
  cc.find_library('m'),
  libclang,
]

subdir('runtime')

sources = []
foreach folder : ['ir', 'front', 'analysis', 'plan', 'partition', 'transform', 'model', 'emit', 'instrument', 'tile',
    'driver', 'trial', 'search', 'report']
  subdir('src' / folder)
endforeach

headers = include_directories('src', '.')
core = static_library('heddle', sources, include_directories: headers, dependencies: libraries)
heddle_core = declare_dependency(link_with: core, include_directories: headers, dependencies: libraries)

# heddle itself calls nothing in front/, so the linker leaves libclang to heddle-analyze.
subdir('src/cli')
executable('heddle', cli_sources, dependencies: heddle_core,
  c_args: '-DHEDDLE_VERSION="@0@"'.format(meson.project_version()))
executable('heddle-analyze', analyze_main, dependencies: [heddle_core, dependency('threads')])
# `heddle simulate` links this into the user's program, and finds it beside itself.
static_library('heddle-tiles', 'runtime/tiles/engine.c', 'runtime/tiles/entry.c', 'runtime/tiles/memory.c',
  c_args: '-fno-math-errno', override_options: ['b_sanitize=none', 'b_lto=false', 'optimization=2'])
custom_target(output: 'heddle-cc', command: ['ln', '-sf', 'heddle', '@OUTPUT@'], build_by_default: true)

subdir('tests')
