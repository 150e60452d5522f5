foreach(name bounds copies floats flow races refusal)
  ferry_unit_test(${name} ferry_cpu_machine)
endforeach()
