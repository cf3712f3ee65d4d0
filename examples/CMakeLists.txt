# One program a file. `run_examples` runs them all, in the folder where they write their plots.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(commands)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  neurette_add_program(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  list(APPEND commands COMMAND ${CMAKE_COMMAND} -E echo "" COMMAND ${CMAKE_COMMAND} -E echo "== ${name}"
       COMMAND example_${name})
endforeach()
add_custom_target(run_examples ${commands} USES_TERMINAL VERBATIM)
