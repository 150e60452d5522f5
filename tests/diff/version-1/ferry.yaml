version: 1
kernels: port.ptx
output: ["heat_*.h5"]
only: step
device: cpu
rel: 1e-14
worst: 2
read-all: yes
exclude-attribute: ["@date"]
rules:
  - path: /fields/*
    rel-to-max: 3.5d-1
  - path: /fields/p
    exact: true
  - {path: /**/timers, exclude: true}
  - {file: "restart_*.h5", ulp: 4}
