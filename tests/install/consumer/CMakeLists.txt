cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(ZICOUNT REQUIRED IMPORTED_TARGET zicount>=1.0)

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE PkgConfig::ZICOUNT)

find_package(zicount 1.1 REQUIRED CONFIG)
add_executable(from-package consumer.c)
target_link_libraries(from-package PRIVATE zicount::zicount)
add_executable(from-archive consumer.c)
target_link_libraries(from-archive PRIVATE zicount::static)
