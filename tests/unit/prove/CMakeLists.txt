foreach(name identities kernels)
  ferry_unit_test(${name} ferry_prover)
endforeach()
