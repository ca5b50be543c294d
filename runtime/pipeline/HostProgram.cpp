// Writes and reads host programs as JSON.

#include "sarek-pipeline/HostProgram.h"
#include "sarek-abi/Limits.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sarek::pipeline {

using Json = nlohmann::json;

static constexpr int kVersion = 1;
/// A body inside another takes four levels of JSON.
static constexpr int kMaxJsonDepth = 4 * (abi::kMaxNesting + 2);

// In the order of the enumerators.
static constexpr std::string_view kOpcodes[] = {
    "constant", "compute", "select",    "size",     "temp",
    "cast",     "slice",   "transpose", "collapse", "expand",
    "disjoint", "launch",  "if",        "for_s",    "for_u"};
static_assert(std::size(kOpcodes) == static_cast<size_t>(Opcode::ForU) + 1);

static std::string_view getName(const Instruction &instruction) {
  return instruction.opcode == Opcode::Compute
             ? abi::getName(instruction.arithmetic)
             : kOpcodes[static_cast<size_t>(instruction.opcode)];
}

static void readName(const Json &json, Instruction &instruction) {
  auto name = json.get<std::string>();
  if (const auto *own = std::ranges::find(kOpcodes, name);
      own != std::end(kOpcodes)) {
    instruction.opcode = static_cast<Opcode>(own - kOpcodes);
  } else if (std::optional<abi::Operator> kind = abi::findOperator(name)) {
    instruction.opcode = Opcode::Compute;
    instruction.arithmetic = *kind;
  } else {
    throw std::runtime_error("it has the unknown op " + json.dump());
  }
}

static Json write(const Body &body) {
  Json list = Json::array();
  for (const Instruction &instruction : body.instructions) {
    Json json = {
        {"op", getName(instruction)},     {"in", instruction.operands},
        {"out", instruction.results},     {"width", instruction.width},
        {"numbers", instruction.numbers}, {"at", instruction.location}};
    for (const SarekType *type : instruction.types)
      json["types"].push_back(sarekTypeText(type));
    for (const Body &inner : instruction.bodies)
      json["bodies"].push_back(write(inner));
    list.push_back(std::move(json));
  }
  return {{"do", std::move(list)}, {"yield", body.yields}};
}

std::string toJson(const HostProgram &program) {
  return Json{{"version", kVersion},
              {"signature", abi::toJson(program.signature)},
              {"kernels", program.kernels},
              {"registers", program.registers},
              {"body", write(program.body)}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// What an instruction needs of its operands is checked when it runs.
static Body read(const Json &json, size_t &results) {
  Body body{{}, json.at("yield")};
  for (const Json &entry : json.at("do")) {
    Instruction instruction{.operands = entry.at("in"),
                            .results = entry.at("out"),
                            .width = entry.at("width"),
                            .numbers = entry.at("numbers"),
                            .location = entry.at("at")};
    readName(entry.at("op"), instruction);
    results += instruction.results.size();
    for (const Json &text : entry.value("types", Json::array())) {
      if (SarekError *error =
              sarekTypeParse(text.get<std::string>().c_str(),
                             &instruction.types.emplace_back())) {
        sarekErrorFree(error);
        throw std::runtime_error("it has the unknown type " + text.dump());
      }
    }
    if (entry.contains("bodies"))
      for (const Json &inner : entry.at("bodies"))
        instruction.bodies.push_back(read(inner, results));
    body.instructions.push_back(std::move(instruction));
  }
  return body;
}

SarekError *parseHostProgram(std::string_view name, std::string_view text,
                             HostProgram &program) {
  try {
    if (abi::nestsDeeperThan(text, kMaxJsonDepth))
      throw std::runtime_error("it nests too deeply");
    Json json = Json::parse(text);
    if (json.at("version") != kVersion)
      throw std::runtime_error("it is of another version of Sarek");
    std::string problem;
    std::optional<abi::Signature> signature =
        abi::parseSignature(json.at("signature").get<std::string>(), problem);
    if (!signature)
      throw std::runtime_error(problem);
    size_t registers = signature->parameters.size();
    Body body = read(json.at("body"), registers);
    if (json.at("registers") != registers)
      throw std::runtime_error("it miscounts its registers");
    program = {std::move(*signature), json.at("kernels"), json.at("registers"),
               std::move(body)};
    return nullptr;
  } catch (const std::exception &exception) {
    return sarekErrorCreate(
        SAREK_ERROR_ARGUMENT,
        abi::concat("cannot read pipeline '", name, "': ", exception.what())
            .c_str());
  }
}

std::vector<SarekBundleSection> listHostPrograms(const SarekBundle *bundle) {
  std::vector<SarekBundleSection> sections;
  for (size_t i = 0; bundle && i < sarekBundleSectionCount(bundle); ++i)
    if (SarekBundleSection section = sarekBundleSectionAt(bundle, i);
        section.kind == std::string_view(kSectionKind))
      sections.push_back(section);
  return sections;
}

} // namespace sarek::pipeline
