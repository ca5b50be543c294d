// Sarek's own arrays: strided views of the runtime's vectors.

#ifndef SAREK_PYTHON_VECTOR_H
#define SAREK_PYTHON_VECTOR_H

#include "Layout.h"
#include "sarek-runtime/Vector.h"

namespace sarek::python {

/// What a vector shares with its slices.
struct Storage {
  Owned<SarekVector, sarekVectorFree> handle;
  /// Where it was made or last used in a launch.
  SarekDevice *device = nullptr;
  /// How many arrays of other libraries show its memory, and on which device.
  /// Null is the host.
  size_t exports = 0;
  SarekDevice *exportedOn = nullptr;
  uint64_t exportedAddress = 0;
  /// It grows with each write that Sarek makes or holds back.
  uint64_t version = 0;
  /// For a pipeline's temporary, its number in that call; otherwise negative.
  int64_t temporary = -1;
  /// Whether it is a temporary that nothing has used yet, but held launches.
  bool isBlank = false;

  void noteUse(bool writes) {
    version += writes;
    isBlank = false;
  }

  /// Other libraries read and write exported memory unseen. So after each use,
  /// this makes that memory the only current copy again.
  void restoreExports();
};

struct Vector {
  SarekVector *getHandle() const { return storage->handle.get(); }
  const SarekType *getType() const { return sarekVectorType(getHandle()); }
  int64_t getByteOffset() const { return offset * layout.elementBytes; }

  std::shared_ptr<Storage> storage;
  /// In elements.
  int64_t offset = 0;
  Layout layout;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_VECTOR_H
