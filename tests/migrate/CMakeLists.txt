ferry_nvcc(app app.cu -cudart shared)
ferry_nvcc(app-drag app.cu -cudart shared -DDRAG)
ferry_nvcc(app-less app.cu -cudart shared -DLESS)
ferry_nvcc(tile tile.cu -cudart shared)
