// Maps an object's sections, resolves its symbols and relocates it. Unlike
// dlopen, this needs no file, no linker at compile time, and no lock.

#include "backends/cpu/NativeObject.h"
#include "backends/cpu/Relocations.h"
#include "core/Error.h"

#include <bit>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <vector>

namespace sarek::runtime {

#ifdef __aarch64__
static constexpr uint16_t kMachine = EM_AARCH64;
#else
static constexpr uint16_t kMachine = EM_X86_64;
#endif

template <typename... Parts>
[[noreturn]] static void reject(const Parts &...parts) {
  fail(SAREK_ERROR_ARGUMENT, "cannot load the native code: ", parts...);
}

/// Code calls these for memset, and on an old CPU for fma, rounding and f16.
static uint64_t findInLibraries(const std::string &name) {
  for (const char *file : {"libm.so.6", "libgcc_s.so.1", "libc.so.6"})
    if (void *library = dlopen(file, RTLD_LAZY))
      if (void *address = dlsym(library, name.c_str()))
        return reinterpret_cast<uint64_t>(address);
  reject("it calls '", name, "', which this system's libraries lack");
}

template <typename Item>
static std::vector<Item> toList(std::string_view bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  bytes.copy(reinterpret_cast<char *>(items.data()),
             items.size() * sizeof(Item));
  return items;
}

namespace {
class Loader {
public:
  explicit Loader(std::string_view object) : object(object) {
    auto header = toList<Elf64_Ehdr>(getBytes(0, sizeof(Elf64_Ehdr))).front();
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_REL ||
        header.e_machine != kMachine)
      reject("it is not an object file for this processor");
    sections = toList<Elf64_Shdr>(
        getBytes(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    for (const Elf64_Shdr &section : sections) {
      if (section.sh_type != SHT_SYMTAB)
        continue;
      symbols = toList<Elf64_Sym>(getBytes(section));
      names = getBytes(at(sections, section.sh_link));
    }
  }

  std::shared_ptr<void> load(std::string_view function) {
    size_t size = layOut();
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw std::bad_alloc();
    std::shared_ptr<void> owner(memory,
                                [size](void *data) { munmap(data, size); });
    base = static_cast<char *>(memory);
    for (size_t i = 0; i < sections.size(); ++i)
      if (offsets[i] != kUnmapped && sections[i].sh_type != SHT_NOBITS)
        getBytes(sections[i]).copy(base + offsets[i], sections[i].sh_size);
    for (const Elf64_Shdr &section : sections)
      if (section.sh_type == SHT_RELA &&
          at(offsets, section.sh_info) != kUnmapped)
        applyRelocations(section);
    if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0)
      fail(SAREK_ERROR_UNSUPPORTED,
           "the system does not let this process run code that it has loaded");
    __builtin___clear_cache(base, base + size);

    for (const Elf64_Sym &symbol : symbols)
      if (symbol.st_shndx != SHN_UNDEF &&
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          getName(symbol) == function)
        return {owner, reinterpret_cast<void *>(resolve(symbol))};
    reject("it has no function '", function, "'");
  }

private:
  static constexpr size_t kUnmapped = -1;

  template <typename Item>
  static const Item &at(const std::vector<Item> &items, size_t index) {
    if (index >= items.size())
      reject("it refers to a section or a symbol that is not there");
    return items[index];
  }

  std::string_view getBytes(uint64_t offset, uint64_t size) const {
    if (offset > object.size() || size > object.size() - offset)
      reject("it is cut short");
    return object.substr(offset, size);
  }

  std::string_view getBytes(const Elf64_Shdr &section) const {
    return getBytes(section.sh_offset, section.sh_size);
  }

  std::string_view getName(const Elf64_Sym &symbol) const {
    std::string_view rest =
        names.substr(std::min<size_t>(symbol.st_name, names.size()));
    return rest.substr(0, rest.find('\0'));
  }

  /// A stub for each symbol comes first. Returns the size of all.
  size_t layOut() {
    constexpr size_t kMaxAlignment = 4096, kMaxSize = size_t{1} << 30;
    size_t size = (symbols.size() + 1) * sizeof(Stub);
    for (const Elf64_Shdr &section : sections) {
      offsets.push_back(kUnmapped);
      if (!(section.sh_flags & SHF_ALLOC))
        continue;
      size_t alignment = std::max<size_t>(section.sh_addralign, 1);
      if (!std::has_single_bit(alignment) || alignment > kMaxAlignment ||
          section.sh_size > kMaxSize)
        reject("a section is too large, or wants too wide an alignment");
      offsets.back() = (size + alignment - 1) & -alignment;
      size = offsets.back() + section.sh_size;
    }
    return size;
  }

  uint64_t resolve(const Elf64_Sym &symbol) const {
    if (symbol.st_shndx == SHN_UNDEF)
      return findInLibraries(std::string(getName(symbol)));
    if (at(offsets, symbol.st_shndx) == kUnmapped)
      reject("it uses '", getName(symbol), "', which is not in memory");
    return reinterpret_cast<uint64_t>(base) + offsets[symbol.st_shndx] +
           symbol.st_value;
  }

  void applyRelocations(const Elf64_Shdr &table) const {
    std::span bytes(base + offsets[table.sh_info],
                    sections[table.sh_info].sh_size);
    for (const Elf64_Rela &entry : toList<Elf64_Rela>(getBytes(table))) {
      size_t index = ELF64_R_SYM(entry.r_info);
      const Elf64_Sym &symbol = at(symbols, index);
      Stub &stub = reinterpret_cast<Stub *>(base)[index];
      if (stub.address == 0)
        stub = makeStub(kMachine, resolve(symbol));
      std::span place = bytes.subspan(std::min(entry.r_offset, bytes.size()));
      Relocation relocation{static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)),
                            reinterpret_cast<uint64_t>(place.data()),
                            stub.address, entry.r_addend,
                            reinterpret_cast<uint64_t>(&stub)};
      if (!relocate(kMachine, relocation, place))
        reject("a relocation of type ", relocation.type, " cannot be applied");
    }
  }

  std::string_view object;
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Sym> symbols;
  std::string_view names;
  /// Of each section, from `base`.
  std::vector<size_t> offsets;
  char *base = nullptr;
};
} // namespace

std::shared_ptr<void> loadNativeObject(std::string_view object,
                                       std::string_view function) {
  return Loader(object).load(function);
}

} // namespace sarek::runtime
