# cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(embed C)
find_package(fastunwind 1.0 REQUIRED)

add_library(show SHARED show.c)
target_link_libraries(show PRIVATE fastunwind::fastunwind)
add_executable(app app.c)
target_link_libraries(app PRIVATE show)

fastunwind_embed_table(app show)
