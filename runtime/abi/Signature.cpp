// Writes and reads signatures as JSON; docs/runtime.md gives the format.

#include "sarek-abi/Signature.h"
#include "Reading.h"
#include "sarek-abi/Limits.h"

#include <nlohmann/json.hpp>

#include <span>

namespace sarek::abi {

using Json = nlohmann::ordered_json;
using Names = std::span<const std::string_view>;

static constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
static constexpr int64_t kMaxInt64 = std::numeric_limits<int64_t>::max();

// In the order of the enumerators.
static constexpr std::string_view kSlotKinds[] = {
    "scalar",    "data", "size",      "stride",   "grid_size",
    "grid_base", "log",  "kernel_id", "computed", "block_size"};
static constexpr std::string_view kSiteKinds[] = {"assertion", "bounds",
                                                  "division", "depth", "print"};

static constexpr std::string_view kRules[] = {
    "constant", "input",    "power",  "add",    "sub",    "mul",  "div",
    "rem",      "shr",      "and",    "or",     "xor",    "min",  "max",
    "hull",     "meet",     "except", "wrap",   "within", "less", "below",
    "above",    "distance", "align",  "choose", "carry"};
static_assert(std::size(kRules) == static_cast<size_t>(Rule::Carry) + 1);

static Json writeExtents(const std::vector<int64_t> &extents) {
  Json list = Json::array();
  for (int64_t extent : extents)
    list.push_back(extent == kDynamic ? Json() : Json(extent));
  return list;
}

static Json write(const Parameter &parameter) {
  Json json = {{"type", parameter.type->text}};
  if (!parameter.isBuffer)
    return json;
  json["shape"] = writeExtents(parameter.shape);
  if (parameter.strides)
    json["strides"] = writeExtents(*parameter.strides);
  json["read"] = parameter.read;
  json["written"] = parameter.written;
  return json;
}

static Json write(const Slot &slot) {
  return {{"kind", kSlotKinds[static_cast<size_t>(slot.kind)]},
          {"parameter", slot.parameter},
          {"detail", slot.detail},
          {"bytes", slot.bytes}};
}

static Json write(const SlotFact &fact) {
  Json json = Json::object();
  if (fact.value)
    json["value"] = *fact.value;
  if (fact.noAlias)
    json["no_alias"] = true;
  if (fact.alignment)
    json["alignment"] = fact.alignment;
  if (fact.small)
    json["small"] = true;
  return json;
}

static Json write(const Site &site) {
  return {{"kind", kSiteKinds[static_cast<size_t>(site.kind)]},
          {"location", site.location},
          {"text", site.text}};
}

static Json write(const Step &step) {
  return {getName(step.operation.kind),
          step.operation.width,
          step.operation.resultWidth,
          step.result,
          step.operands[0],
          step.operands[1],
          step.operands[2]};
}

static Json write(const IntervalStep &step) {
  auto [first, second, third] = step.operands;
  return {kRules[static_cast<size_t>(step.rule)], first, second, third};
}

template <typename Item>
static Json writeList(const std::vector<Item> &items) {
  Json list = Json::array();
  for (const Item &item : items)
    list.push_back(write(item));
  return list;
}

uint32_t getVersion(const Signature &signature) {
  return signature.prologue.registers.empty() &&
                 signature.premise.claims.empty() && !signature.dispatchGrid &&
                 !signature.hasOwnParameters
             ? 1
             : 2;
}

std::string toJson(const Signature &signature) {
  Json json = {{"version", getVersion(signature)},
               {"name", signature.name},
               {"entry", signature.entry},
               {"parameters", writeList(signature.parameters)},
               {"slots", writeList(signature.slots)},
               {"splittable", signature.splittable},
               {"shared_bytes", signature.sharedBytes},
               {"scratch_bytes", signature.scratchBytes},
               {"sites", writeList(signature.sites)}};
  if (signature.block)
    json["block"] = *signature.block;
  if (signature.dispatchBlock)
    json["dispatch_block"] = *signature.dispatchBlock;
  if (signature.mergedBlocks != std::array{1, 1, 1})
    json["merged_blocks"] = signature.mergedBlocks;
  if (signature.grid)
    json["grid"] = *signature.grid;
  if (signature.dispatchGrid)
    json["dispatch_grid"] = *signature.dispatchGrid;
  if (signature.hasOwnParameters)
    json["own_parameters"] = true;
  if (!signature.facts.empty())
    json["facts"] = writeList(signature.facts);
  if (const Prologue &prologue = signature.prologue;
      !prologue.registers.empty())
    json["prologue"] = {{"inputs", writeList(prologue.inputs)},
                        {"registers", prologue.registers},
                        {"steps", writeList(prologue.steps)}};
  if (const Proof &premise = signature.premise; !premise.claims.empty())
    json["premise"] = {{"inputs", writeList(premise.inputs)},
                       {"steps", writeList(premise.steps)},
                       {"claims", premise.claims}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Null if the key is absent.
static const Json *find(const Json &object, const char *key) {
  if (!object.is_object())
    reject("expected an object with '", key, "', found ", object.type_name());
  auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

static int64_t toInteger(const Json &json, const char *key, int64_t least,
                         int64_t most) {
  bool fits = json.is_number_unsigned()
                  ? json.get<uint64_t>() <= static_cast<uint64_t>(kMaxInt64)
                  : json.is_number_integer();
  if (!fits || json.get<int64_t>() < least || json.get<int64_t>() > most)
    reject("'", key, "' takes integers from ", least, " to ", most);
  return json.get<int64_t>();
}

static int64_t readCount(const Json &object, const char *key, int64_t absent,
                         int64_t most = kMaxInt64) {
  const Json *json = find(object, key);
  return json ? toInteger(*json, key, 0, most) : absent;
}

static bool readFlag(const Json &object, const char *key) {
  const Json *json = find(object, key);
  if (json && !json->is_boolean())
    reject("'", key, "' must be true or false");
  return json && json->get<bool>();
}

static std::string readString(const Json &object, const char *key) {
  const Json *json = find(object, key);
  if (!json || !json->is_string())
    reject("'", key, "' must be a string");
  return json->get<std::string>();
}

template <typename Read>
static auto readList(const Json &object, const char *key, Read read) {
  std::vector<decltype(read(object))> items;
  if (const Json *json = find(object, key)) {
    if (!json->is_array())
      reject("'", key, "' must be a list");
    for (const Json &item : *json)
      items.push_back(read(item));
  }
  return items;
}

static std::vector<int64_t> readExtents(const Json &object, const char *key,
                                        int64_t least) {
  return readList(object, key, [&](const Json &item) {
    return item.is_null() ? kDynamic : toInteger(item, key, least, kMaxInt64);
  });
}

template <typename Kind>
static Kind readKind(const Json &object, Names names) {
  std::string name = readString(object, "kind");
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    reject("'", name, "' is not one of the kinds ", join(names));
  return static_cast<Kind>(found - names.begin());
}

static Parameter readParameter(const Json &json) {
  std::string problem;
  Parameter parameter{.type = parseType(readString(json, "type"), problem),
                      .isBuffer = find(json, "shape") != nullptr,
                      .shape = readExtents(json, "shape", 0),
                      .read = readFlag(json, "read"),
                      .written = readFlag(json, "written")};
  if (!parameter.type)
    reject(problem);
  if (find(json, "strides")) {
    parameter.strides = readExtents(json, "strides", -kMaxInt64);
    if (parameter.strides->size() != parameter.shape.size())
      reject("'strides' must be as long as 'shape'");
  }
  return parameter;
}

static Slot readSlot(const Json &json) {
  return {readKind<SlotKind>(json, kSlotKinds),
          static_cast<uint32_t>(readCount(json, "parameter", 0, kMaxInt32)),
          static_cast<uint32_t>(readCount(json, "detail", 0, kMaxInt32)),
          static_cast<uint32_t>(readCount(json, "bytes", 8, 8))};
}

static Site readSite(const Json &json) {
  return {readKind<SiteKind>(json, kSiteKinds), readString(json, "location"),
          readString(json, "text")};
}

static SlotFact readFact(const Json &json) {
  SlotFact fact{.noAlias = readFlag(json, "no_alias"),
                .alignment = static_cast<int32_t>(
                    readCount(json, "alignment", 0, kMaxInt32)),
                .small = readFlag(json, "small")};
  if (fact.alignment & (fact.alignment - 1))
    reject("'alignment' must be a power of two");
  if (const Json *value = find(json, "value"))
    fact.value = toInteger(*value, "value", -kMaxInt64 - 1, kMaxInt64);
  return fact;
}

static std::optional<std::array<int32_t, 3>>
readSizes(const Json &json, const char *key, int64_t least = 1) {
  if (!find(json, key))
    return std::nullopt;
  std::vector<int32_t> sizes = readList(json, key, [&](const Json &item) {
    return static_cast<int32_t>(toInteger(item, key, least, kMaxInt32));
  });
  if (sizes.size() != 3)
    reject("'", key, "' must have three sizes");
  return std::array{sizes[0], sizes[1], sizes[2]};
}

static uint64_t readRegister(const Json &json) {
  if (!json.is_number_unsigned())
    reject("'registers' takes integers from 0 to 2^64 - 1");
  return json.get<uint64_t>();
}

static Step readStep(const Json &json) {
  if (!json.is_array() || json.size() != 7 || !json[0].is_string())
    reject("a step is a list of an operator and six integers");
  std::optional<Operator> kind = findOperator(json[0].get<std::string>());
  if (!kind)
    reject("'", json[0].get<std::string>(), "' is not an operator");
  auto width = [&](size_t i) {
    return static_cast<uint8_t>(toInteger(json[i], "steps", 1, 64));
  };
  auto index = [&](size_t i) {
    return static_cast<uint32_t>(toInteger(json[i], "steps", 0, kMaxInt32));
  };
  return {
      {*kind, width(1), width(2)}, index(3), {index(4), index(5), index(6)}};
}

static Prologue readPrologue(const Json &signature) {
  const Json *json = find(signature, "prologue");
  if (!json)
    return {};
  Prologue prologue{readList(*json, "inputs", readSlot),
                    readList(*json, "registers", readRegister),
                    readList(*json, "steps", readStep)};
  size_t registers = prologue.registers.size();
  auto isInside = [&](const Step &step) {
    bool jumps = step.operation.kind == Operator::Jump;
    return step.result < (jumps ? prologue.steps.size() + 1 : registers) &&
           std::ranges::max(step.operands) < registers;
  };
  if (prologue.inputs.size() > registers ||
      !std::ranges::all_of(prologue.steps, isInside))
    reject("the prologue names a register or step that is not there");
  return prologue;
}

static IntervalStep readIntervalStep(const Json &json) {
  const auto *rule = json.is_array() && json.size() == 4 && json[0].is_string()
                         ? std::ranges::find(kRules, json[0].get<std::string>())
                         : std::end(kRules);
  if (rule == std::end(kRules))
    reject("a step of a premise is a list of a rule and three integers");
  auto operand = [&](size_t i) {
    return toInteger(json[i], "steps", -kMaxInt64 - 1, kMaxInt64);
  };
  return {static_cast<Rule>(rule - kRules),
          {operand(1), operand(2), operand(3)}};
}

static Proof readPremise(const Json &signature) {
  const Json *json = find(signature, "premise");
  if (!json)
    return {};
  Proof premise{readList(*json, "inputs", readSlot),
                readList(*json, "steps", readIntervalStep)};
  premise.claims = readList(*json, "claims", [&](const Json &item) {
    return static_cast<uint32_t>(
        toInteger(item, "claims", 0, std::ssize(premise.steps) - 1));
  });
  if (!isWellFormed(premise.steps, premise.inputs.size()))
    reject("the premise names a step or an input that is not there");
  return premise;
}

/// Whether filling the slot stays inside the arguments of a checked launch.
static bool isConsistent(const Slot &slot, const Signature &signature) {
  const std::vector<Parameter> &parameters = signature.parameters;
  if (slot.kind == SlotKind::Computed)
    return slot.detail < signature.prologue.registers.size();
  if (slot.kind == SlotKind::Log || slot.kind == SlotKind::KernelId)
    return true;
  if (slot.kind == SlotKind::GridSize || slot.kind == SlotKind::GridBase ||
      slot.kind == SlotKind::BlockSize)
    return slot.detail < 3;
  if (slot.parameter >= parameters.size())
    return false;
  const Parameter &parameter = parameters[slot.parameter];
  if (slot.kind == SlotKind::Scalar)
    return !parameter.isBuffer &&
           slot.detail + slot.bytes <= parameter.type->size;
  return parameter.isBuffer &&
         (slot.kind == SlotKind::Data || slot.detail < parameter.shape.size());
}

static Signature readSignature(const Json &json) {
  checkVersion(readCount(json, "version", 1));
  Signature signature{
      .name = readString(json, "name"),
      .entry = readString(json, "entry"),
      .parameters = readList(json, "parameters", readParameter),
      .slots = readList(json, "slots", readSlot),
      .block = readSizes(json, "block"),
      .dispatchBlock = readSizes(json, "dispatch_block"),
      .mergedBlocks =
          readSizes(json, "merged_blocks").value_or(std::array{1, 1, 1}),
      .grid = readSizes(json, "grid", 0),
      .dispatchGrid = readSizes(json, "dispatch_grid"),
      .facts = readList(json, "facts", readFact),
      .splittable = readFlag(json, "splittable"),
      .hasOwnParameters = readFlag(json, "own_parameters"),
      .sharedBytes = readCount(json, "shared_bytes", 0),
      .scratchBytes = readCount(json, "scratch_bytes", 0),
      .sites = readList(json, "sites", readSite),
      .prologue = readPrologue(json),
      .premise = readPremise(json)};
  if (!signature.facts.empty() &&
      signature.facts.size() != signature.slots.size())
    reject("'facts' must be empty, or as long as 'slots'");
  if (signature.dispatchBlock && !signature.block)
    reject("'dispatch_block' needs a 'block'");
  if (signature.dispatchGrid && !signature.grid)
    reject("'dispatch_grid' needs a 'grid'");
  for (size_t i = 0; i < signature.slots.size(); ++i)
    if (!isConsistent(signature.slots[i], signature))
      reject("slot ", i, " names a parameter, axis or byte that is not there");
  for (const Slot &input : signature.prologue.inputs)
    if (input.kind == SlotKind::Computed || !isConsistent(input, signature))
      reject("the prologue takes an input that is not there");
  for (const Slot &input : signature.premise.inputs) {
    using enum SlotKind;
    bool isNumber = input.kind == Scalar
                        ? input.bytes != 0
                        : input.kind == Size || input.kind == Stride ||
                              input.kind == GridSize || input.kind == BlockSize;
    if (!isNumber || !isConsistent(input, signature))
      reject("the premise takes an input that is not there");
  }
  return signature;
}

std::optional<Signature> parseSignature(std::string_view json,
                                        std::string &problem) {
  try {
    if (nestsDeeperThan(json, kMaxNesting))
      reject("it nests more than ", kMaxNesting, " deep");
    return readSignature(Json::parse(json));
  } catch (const Json::exception &error) {
    problem = concat("the signature is not JSON: ", error.what());
  } catch (const std::invalid_argument &error) {
    problem = concat("the signature is malformed: ", error.what());
  }
  return std::nullopt;
}

} // namespace sarek::abi
