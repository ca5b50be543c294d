// Measures how deeply MLIR text nests, with its aliases expanded. It knows only
// as much of the syntax as that takes, and leaves errors to the parser.

#include "sarek-abi/Limits.h"
#include "sarek/Compiler/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace sarek {

using llvm::StringRef;

/// Aliases that each use the last one twice grow exponentially.
static constexpr size_t kMaxExpansionMebibytes = 1;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.';
}

namespace {
class Scanner {
public:
  explicit Scanner(StringRef text) : text(text), rest(text) {}

  std::optional<Excess> scan() {
    for (skipSpace(); !rest.empty(); skipSpace()) {
      StringRef before = text.drop_back(rest.size());
      read(takeToken());
      if (!problem.empty())
        return Excess{before.count('\n') + 1,
                      before.size() - before.rfind('\n'), problem};
    }
    return std::nullopt;
  }

private:
  struct Alias {
    int depth = 0;
    /// Of its own tokens, and of the aliases among them.
    size_t ownBytes = 0, usedBytes = 0;
    bool isIndex = false;
  };

  struct Bracket {
    char opener;
    /// The depth just inside it.
    int depth;
  };

  void skipSpace() {
    constexpr StringRef kSpace(" \t\r\n\0", 5);
    for (rest = rest.ltrim(kSpace); rest.starts_with("//");)
      rest = rest.substr(rest.find_first_of("\r\n")).ltrim(kSpace);
  }

  StringRef takeToken() {
    char first = rest.front();
    bool isName = StringRef("%^#!").contains(first);
    size_t end = rest.starts_with("->") ? 2 : 1;
    if (first == '"') {
      while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
        end += rest[end] == '\\' ? 2 : 1;
      ++end;
    } else if (isName || isWordCharacter(first)) {
      while (end < rest.size() &&
             (isWordCharacter(rest[end]) || (isName && rest[end] == '-')))
        ++end;
    }
    StringRef token = rest.take_front(end);
    rest = rest.substr(end);
    return token;
  }

  void reach(int level, StringRef what) {
    if (defined)
      defined->depth = std::max(defined->depth, level);
    if (level > abi::kMaxNesting)
      problem =
          (what + " nest more than " + llvm::Twine(abi::kMaxNesting) + " deep")
              .str();
  }

  bool isInside(StringRef openers) const {
    return !open.empty() && openers.contains(open.back().opener);
  }

  /// The `<` of a comparison is never closed, and its `>` closes nothing.
  void close(char closer) {
    if (closer == '>' && !isInside("<"))
      return;
    while (closer != '>' && isInside("<"))
      open.pop_back();
    if (!open.empty())
      depth = open.pop_back_val().depth - 1;
  }

  void readAlias(StringRef name) {
    skipSpace();
    if (open.empty() && rest.consume_front("=")) {
      defined = &(aliases[name] = {});
      return;
    }
    Alias used = aliases.lookup(name);
    reach(depth + used.depth, "with this alias expanded, brackets");
    if (!defined)
      return;
    defined->usedBytes += used.ownBytes + used.usedBytes;
    if (defined->usedBytes > kMaxExpansionMebibytes << 20)
      problem = "the aliases in one definition may expand to at most " +
                std::to_string(kMaxExpansionMebibytes) + " MiB";
  }

  /// An alias's definition has no mark at its end, but the next op starts so.
  bool startsOp(StringRef token) const {
    if (token.front() == '"')
      return defined->ownBytes != 0;
    return token.front() == '%' || token == "module" ||
           (llvm::isAlpha(token.front()) && token.contains('.'));
  }

  /// MLIR's parser crashes on `array<index: ...>`, also through an alias.
  void refuseDenseIndices(StringRef token) {
    bool isIndex = token == "index" ||
                   (token.front() == '!' && aliases.lookup(token).isIndex);
    if (isIndex && defined && defined->ownBytes == 0)
      defined->isIndex = true;
    if (isIndex && beforeLast == "array" && last == "<")
      problem = "a dense array cannot hold 'index'; use 'i64'";
    beforeLast = std::exchange(last, token);
  }

  void read(StringRef token) {
    char first = token.front();
    refuseDenseIndices(token);
    if (defined && open.empty() && startsOp(token))
      defined = nullptr;
    if (defined)
      defined->ownBytes += token.size();
    if (first == '#' || first == '!') {
      readAlias(token);
    } else if (StringRef("{([<").contains(first)) {
      open.push_back({first, ++depth});
      reach(depth, "brackets");
    } else if (StringRef("})]>").contains(first)) {
      close(first);
    } else if (first == ',' && !open.empty()) {
      depth = open.back().depth;
    } else if (!open.empty() && !isInside("{") &&
               llvm::is_contained({"+", "-", "*", "mod", "floordiv", "ceildiv"},
                                  token)) {
      reach(++depth, "brackets and affine operators");
    }
  }

  StringRef text, rest, last, beforeLast;
  llvm::SmallVector<Bracket> open;
  int depth = 0;
  llvm::StringMap<Alias> aliases;
  /// The alias whose definition is being read.
  Alias *defined = nullptr;
  std::string problem;
};
} // namespace

std::optional<Excess> findExcess(StringRef text) {
  return Scanner(text).scan();
}

} // namespace sarek
