foreach(name flow races)
  ferry_unit_test(${name} ferry_cpu_machine)
endforeach()
