find_package(nlohmann_json 3.11 REQUIRED)

add_library(SarekAbi STATIC Arithmetic.cpp Bundle.cpp Facts.cpp Files.cpp
  Intervals.cpp Log.cpp NumberTypes.cpp Prover.cpp
  Signature.cpp Type.cpp TypeParser.cpp)
target_include_directories(SarekAbi PUBLIC include ../include)
target_link_libraries(SarekAbi PRIVATE nlohmann_json::nlohmann_json)
