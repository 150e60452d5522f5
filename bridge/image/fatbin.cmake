ferry_find_library(ferry::zstd zstd.h zstd libzstd-dev)
ferry_find_library(ferry::lz4 lz4.h lz4 liblz4-dev)
target_link_libraries(ferry_image PUBLIC ferry::zstd ferry::lz4)
