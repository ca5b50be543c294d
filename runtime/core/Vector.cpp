// The C API's vectors: typed ranges of a storage.

#include "core/Device.h"
#include "core/Storage.h"
#include "core/Types.h"

#include <cmath>

using namespace sarek;
using namespace sarek::runtime;

struct SarekVector {
  SarekVector(const SarekType *type, size_t count,
              std::shared_ptr<Storage> storage, size_t start)
      : type(type), count(static_cast<int64_t>(count)),
        buffer(nullptr, count * sarekTypeSize(type)) {
    buffer.address = storage->nominal + start;
    buffer.storage = std::move(storage);
    buffer.start = start;
  }

  ByteRange getRange() const {
    return {buffer.start, buffer.start + buffer.size};
  }
  size_t toBytes(size_t elements) const {
    return elements * sarekTypeSize(type);
  }

  const SarekType *const type;
  const int64_t count;
  SarekBuffer buffer;
};

static size_t measure(const SarekType *type, size_t count) {
  constexpr size_t kMostBytes = size_t{1} << 56;
  size_t size = require(unwrap(type), "type").size;
  if (count > kMostBytes / std::max<size_t>(size, 1))
    fail(SAREK_ERROR_LIMIT, "a vector of ", count, " elements of ",
         sarekTypeText(type), " is too large");
  return size * count;
}

static void checkElements(const char *verb, const SarekVector &vector,
                          size_t first, size_t count) {
  size_t available = vector.count;
  if (first > available || count > available - first)
    fail(SAREK_ERROR_ARGUMENT, "cannot ", verb, " ",
         abi::counted(count, "element"), " at index ", first,
         " of a vector of ", available);
}

static std::unique_ptr<SarekVector> slice(SarekVector &parent, size_t first,
                                          size_t count) {
  checkElements("slice", parent, first, count);
  return std::make_unique<SarekVector>(
      parent.type, count, parent.buffer.storage,
      parent.buffer.start + parent.toBytes(first));
}

static void checkAccess(SarekAccess access) {
  if (access != SAREK_ACCESS_READ && access != SAREK_ACCESS_WRITE &&
      access != SAREK_ACCESS_DISCARD)
    fail(SAREK_ERROR_ARGUMENT, "'access' must be a SarekAccess");
}

static uint64_t move(SarekVector &vector, SarekDevice *device,
                     SarekAccess access, Storage::Purpose purpose) {
  checkAccess(access);
  if (vector.buffer.size == 0)
    return 0;
  return vector.buffer.storage->move(vector.getRange(), device, access,
                                     purpose);
}

SarekError *sarekVectorCreate(const SarekType *type, size_t count,
                              SarekVector **vector) {
  return guard([&] {
    require(vector, "vector") = nullptr;
    auto storage = std::make_shared<Storage>(measure(type, count));
    *vector = new SarekVector(type, count, std::move(storage), 0);
  });
}

SarekError *sarekVectorWrap(const SarekType *type, void *data, size_t count,
                            SarekRelease release, void *user,
                            SarekVector **vector) {
  return guard([&] {
    require(vector, "vector") = nullptr;
    size_t size = measure(type, count);
    if (size != 0)
      require(static_cast<char *>(data), "data");
    auto storage = std::make_shared<Storage>(size, data);
    *vector = new SarekVector(type, count, storage, 0);
    storage->release = release;
    storage->user = user;
  });
}

SarekError *sarekVectorSlice(SarekVector *parent, size_t first, size_t count,
                             SarekVector **result) {
  return guard([&] {
    require(result, "slice") = nullptr;
    *result = slice(require(parent, "parent"), first, count).release();
  });
}

void sarekVectorFree(SarekVector *vector) { delete vector; }

const SarekType *sarekVectorType(const SarekVector *vector) {
  return vector->type;
}

size_t sarekVectorCount(const SarekVector *vector) { return vector->count; }

SarekArgument sarekVectorArgument(SarekVector *vector) {
  if (!vector)
    return {};
  return {.type = vector->type,
          .buffer = &vector->buffer,
          .rank = 1,
          .shape = &vector->count};
}

SarekError *sarekVectorRead(SarekVector *vector, size_t first, size_t count,
                            void *data) {
  return guard([&] {
    checkElements("read", require(vector, "vector"), first, count);
    check(sarekBufferRead(&vector->buffer, vector->toBytes(first), data,
                          vector->toBytes(count)));
  });
}

SarekError *sarekVectorWrite(SarekVector *vector, size_t first, size_t count,
                             const void *data) {
  return guard([&] {
    checkElements("write", require(vector, "vector"), first, count);
    check(sarekBufferWrite(&vector->buffer, vector->toBytes(first), data,
                           vector->toBytes(count)));
  });
}

SarekError *sarekVectorGet(SarekVector *vector, size_t index, void *value) {
  return sarekVectorRead(vector, index, 1, value);
}

SarekError *sarekVectorSet(SarekVector *vector, size_t index,
                           const void *value) {
  return sarekVectorWrite(vector, index, 1, value);
}

SarekError *sarekVectorFill(SarekVector *vector, const void *value) {
  return guard([&] {
    require(vector, "vector");
    require(static_cast<const char *>(value), "value");
    check(sarekBufferFill(&vector->buffer, 0, value, vector->toBytes(1),
                          vector->count));
  });
}

SarekError *sarekVectorCopy(SarekVector *to, SarekVector *from) {
  return guard([&] {
    const abi::Type *wanted = unwrap(require(to, "to").type);
    const abi::Type *given = unwrap(require(from, "from").type);
    if (to->count != from->count || !abi::accepts(wanted, given)) {
      std::string expected = abi::concat(to->count, " of ", wanted->text);
      std::string found = abi::concat(from->count, " of ", given->text);
      throw SarekError{SAREK_ERROR_ARGUMENT,
                       abi::concat("cannot copy a vector with ", found,
                                   " to one with ", expected),
                       {{expected, found}}};
    }
    check(sarekBufferCopy(&to->buffer, 0, &from->buffer, 0, to->buffer.size));
  });
}

SarekError *sarekVectorMove(SarekVector *vector, SarekDevice *device,
                            SarekAccess access) {
  return guard([&] {
    move(require(vector, "vector"), device, access, Storage::Purpose::Use);
  });
}

SarekError *sarekVectorMap(SarekVector *vector, SarekDevice *device,
                           SarekAccess access, uint64_t *address) {
  return guard([&] {
    require(address, "address") = 0;
    *address =
        move(require(vector, "vector"), device, access, Storage::Purpose::Map);
  });
}

SarekError *sarekVectorVisit(SarekVector *vector, SarekAccess access,
                             void (*visit)(void *user, void *data),
                             void *user) {
  return guard([&] {
    checkAccess(access);
    if (!visit)
      fail(SAREK_ERROR_ARGUMENT, "'visit' must not be NULL");
    if (require(vector, "vector").buffer.size != 0)
      vector->buffer.storage->visit(vector->getRange(), access,
                                    [&](void *data) { visit(user, data); });
  });
}

bool sarekVectorIsCurrent(SarekVector *vector, SarekDevice *device) {
  return queryOrZero([&] {
    return require(vector, "vector").buffer.size == 0 ||
           vector->buffer.storage->isCurrent(vector->getRange(), device);
  });
}

SarekError *sarekVectorEvict(SarekVector *vector, SarekDevice *device) {
  return guard([&] {
    require(vector, "vector").buffer.storage->evict(require(device, "device"));
  });
}

/// Where each part ends.
static std::vector<size_t> cut(size_t length, const double *weights,
                               size_t count) {
  auto getWeight = [&](size_t i) { return weights ? weights[i] : 1; };
  long double total = 0, sum = 0;
  for (size_t i = 0; i < count; ++i) {
    if (!std::isfinite(getWeight(i)) || getWeight(i) < 0)
      fail(SAREK_ERROR_ARGUMENT, "weight ", i,
           " of a partition must be finite and at least 0");
    total += getWeight(i);
  }
  if (total == 0)
    fail(SAREK_ERROR_ARGUMENT,
         "a partition needs a device with a weight above 0");
  std::vector<size_t> ends(count);
  for (size_t i = 0; i < count; ++i) {
    sum += getWeight(i);
    ends[i] = sum == total ? length : std::llround(sum / total * length);
  }
  return ends;
}

SarekError *sarekVectorPartition(SarekVector *vector,
                                 SarekDevice *const *devices,
                                 const double *weights, size_t count,
                                 SarekVector **parts) {
  return guard([&] {
    std::fill_n(&require(parts, "parts"), count, nullptr);
    require(devices, "devices");
    std::vector<std::unique_ptr<SarekVector>> made;
    size_t first = 0;
    for (size_t end : cut(require(vector, "vector").count, weights, count)) {
      SarekDevice *device = devices[made.size()];
      made.push_back(slice(*vector, first, end - first));
      move(*made.back(), device, SAREK_ACCESS_READ,
           Storage::Purpose::Partition);
      first = end;
    }
    for (std::unique_ptr<SarekVector> &part : made)
      *parts++ = part.release();
  });
}

SarekError *sarekVectorGather(SarekVector *vector) {
  return sarekVectorMove(vector, nullptr, SAREK_ACCESS_READ);
}
