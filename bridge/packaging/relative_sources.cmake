# cmake -DFROM=K.ptx -DTO=COPY.ptx -P: copies a kernel file of ferry's own, with the paths of its
# sources starting at kernels/, so that the copy does not name the folder that it was built in.

file(READ "${FROM}" ptx)
string(REGEX REPLACE "\"/[^\"\n]*/kernels/" "\"kernels/" ptx "${ptx}")
file(WRITE "${TO}" "${ptx}")
