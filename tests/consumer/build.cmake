# Builds and runs the consumer under FOLDER, from nothing. Run with cmake -P; SOURCE is Neurette's root.
file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
function(step)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(WAY STREQUAL "include_path")
  step(${COMPILER} -std=c++20 -I${SOURCE}/include -I${EIGEN} ${SOURCE}/tests/consumer/main.cpp -o consumer)
  step(${FOLDER}/consumer)
  return()
elseif(WAY STREQUAL "fetch_content")
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${FOLDER}/repository)
  step(git -C repository init -q -b main)
  step(git -C repository add .)
  step(git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm copy)
elseif(WAY STREQUAL "find_package")
  step(${CMAKE_COMMAND} --install ${BUILD} --prefix ${FOLDER}/prefix)
endif()
step(${CMAKE_COMMAND} -S ${SOURCE}/tests/consumer -B build -G ${GENERATOR} --no-warn-unused-cli -DWAY=${WAY}
     -DCMAKE_CXX_COMPILER=${COMPILER} -DSOURCE=${SOURCE} -DEIGEN=${EIGEN} -DREPOSITORY=file://${FOLDER}/repository
     -DCMAKE_PREFIX_PATH=${FOLDER}/prefix)
step(${CMAKE_COMMAND} --build build)
step(${FOLDER}/build/consumer)
