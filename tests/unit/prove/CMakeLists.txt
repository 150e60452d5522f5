foreach(name identities kernels random_kernels)
  ferry_unit_test(${name} ferry_prover)
endforeach()
