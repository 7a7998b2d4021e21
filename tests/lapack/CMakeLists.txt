# Dense linear algebra on cpu, with LAPACK and without, and the libraries that it loads.
gpumat_add_suites(gpumat-lapack-tests suites)
gpumat_add_test(lapack/routes cpu COMMAND gpumat-lapack-tests routes)
if(GPUMAT_SUITESPARSE AND EXISTS ${SUITESPARSE_INCLUDE_DIR}/cholmod.h)
    set(has_suitesparse TEST_HAS_SUITESPARSE=1)
endif()
gpumat_add_test(lapack/circumstances cpu COMMAND gpumat-lapack-tests circumstances
                ENVIRONMENT ${has_suitesparse})

# Files that are no libraries hide the machine's.
set(hiding_place ${CMAKE_CURRENT_BINARY_DIR}/no-lapack)
file(WRITE ${hiding_place}/libopenblas.so.0 "")
file(WRITE ${hiding_place}/liblapack.so.3 "")
gpumat_add_test(lapack/missing cpu COMMAND gpumat-lapack-tests missing
                ENVIRONMENT LD_LIBRARY_PATH=${hiding_place})
gpumat_add_test(lapack/factoring cpu COMMAND gpumat-lapack-tests factoring
                ENVIRONMENT LD_LIBRARY_PATH=${hiding_place} GPUMAT_CC=/nonexistent GPUMAT_THREADS=3)
