// Binds devices, streams, events, profiles and statistics.

#include "Scope.h"
#include "Trace.h"
#include "sarek-runtime/Cache.h"
#include "sarek-runtime/Memory.h"

#include <nanobind/stl/string.h>

namespace sarek::python {

namespace {
struct Event {
  std::shared_ptr<SarekEvent> handle;
};

struct Profile {
  std::shared_ptr<SarekProfile> handle;
};
} // namespace

static const char *getId(const SarekDevice *device) {
  return sarekDeviceInfo(device)->id;
}

#define COPY_FIELD(name) fields[#name] = from.name

static nb::dict describe(const Device &device) {
  const SarekDeviceInfo &from = *sarekDeviceInfo(device.handle);
  nb::dict fields;
  COPY_FIELD(id);
  COPY_FIELD(backend);
  COPY_FIELD(name);
  COPY_FIELD(arch);
  COPY_FIELD(max_threads_per_block);
  COPY_FIELD(shared_mem_per_block);
  COPY_FIELD(total_global_mem);
  COPY_FIELD(warp_size);
  COPY_FIELD(multiprocessor_count);
  COPY_FIELD(is_cpu);
  COPY_FIELD(supports_fp64);
  COPY_FIELD(supports_atomics);
  COPY_FIELD(shares_host_memory);
  COPY_FIELD(max_registers_per_block);
  COPY_FIELD(clock_rate_khz);
  fields["driver"] = from.driver ? from.driver : "";
  fields["max_block_dims"] = toTuple(from.max_block_dims);
  fields["max_grid_dims"] = toTuple(from.max_grid_dims);
  fields["compute_capability"] = toTuple(from.compute_capability);
  return fields;
}

static nb::dict describeMemory(const Device &device) {
  SarekMemoryStats from{};
  sarekDeviceMemoryStats(device.handle, &from);
  nb::dict fields;
  COPY_FIELD(bytes_in_use);
  COPY_FIELD(peak_bytes_in_use);
  COPY_FIELD(bytes_pooled);
  COPY_FIELD(pool_hits);
  COPY_FIELD(pool_misses);
  COPY_FIELD(bytes_to_device);
  COPY_FIELD(bytes_from_device);
  return fields;
}

static nb::dict describeCache() {
  SarekCacheStatistics from = sarekCacheStatistics();
  nb::dict fields;
  COPY_FIELD(hits);
  COPY_FIELD(memory_hits);
  COPY_FIELD(misses);
  COPY_FIELD(puts);
  COPY_FIELD(errors);
  COPY_FIELD(hit_rate);
  return fields;
}

#undef COPY_FIELD

static nb::list getRecords(const Profile &profile) {
  runHeldLaunches();
  std::vector<SarekProfileRecord> records;
  {
    Unlocked unlocked;
    // Other threads may add records between the calls.
    size_t count = 0;
    do {
      records.resize(count);
      check(sarekProfileRecords(profile.handle.get(), records.data(),
                                records.size(), &count));
    } while (count > records.size());
    records.resize(count);
  }
  nb::list rows;
  for (const SarekProfileRecord &record : records) {
    const char *activity = record.activity == SAREK_ACTIVITY_KERNEL ? "launch"
                           : record.activity == SAREK_ACTIVITY_TRANSFER
                               ? "transfer"
                               : "host";
    rows.append(nb::make_tuple(
        activity, record.name, record.device ? getId(record.device) : "host",
        record.ms, record.start_ms, toTuple(record.size.grid),
        toTuple(record.size.block), record.bytes));
  }
  return rows;
}

static void bindDevice(nb::module_ &module) {
  nb::class_<Device>(module, "Device")
      .def("__init__",
           [](Device *self, const std::string &id) {
             callUnlocked(sarekDeviceFind, id.c_str(), &self->handle);
           })
      .def("_describe", describe)
      .def("_describe_memory", describeMemory)
      .def("_enter", [](Device &self) { enterScope(self.handle, {}, {}); })
      .def("_synchronize", [](Device &self) {
        runHeldLaunches();
        synchronize(sarekDeviceSynchronize, self.handle);
      });

  module.def("device_ids", [] {
    std::vector<const char *> ids;
    {
      Unlocked unlocked;
      for (size_t i = 0; i < sarekDeviceCount(); ++i)
        ids.push_back(getId(sarekDeviceAt(i)));
    }
    return nb::list(toTuple(ids));
  });
  module.def(
      "current_device_id",
      [](const Device *home) {
        return getId(ActiveScope().getDevice(home ? home->handle : nullptr));
      },
      nb::arg("fallback").none() = nb::none());
  module.def("active_device_ids", [] {
    runHeldLaunches();
    nb::list result;
    if (auto scope = getScope(); scope && scope->device)
      result.append(getId(scope->device));
    else
      for (SarekDevice *device : getUsedDevices())
        result.append(getId(device));
    return result;
  });
  module.def("leave", leaveScope);
}

static void bindStream(nb::module_ &module) {
  nb::class_<Stream>(module, "Stream")
      .def("__init__",
           [](Stream *self, const Device &device) {
             auto *stream =
                 produce<SarekStream *>(sarekStreamCreate, device.handle);
             new (self) Stream{share(stream, sarekStreamFree)};
           })
      .def("__init__",
           [](Stream *self, const Device &device, uintptr_t handle,
              const nb::object &owner) {
             auto *stream = produce<SarekStream *>(
                 sarekStreamWrap, device.handle, toNativeStream(handle));
             new (self) Stream{share(stream, sarekStreamFree, owner)};
           })
      .def("_handle",
           [](Stream &self) {
             return reinterpret_cast<uintptr_t>(
                 sarekStreamNative(self.handle.get()));
           })
      .def("_enter",
           [](Stream &self) {
             enterScope(sarekStreamDevice(self.handle.get()), self.handle, {});
           })
      .def("_synchronize",
           [](Stream &self) {
             runHeldLaunches();
             synchronize(sarekStreamSynchronize, self.handle.get());
           })
      .def("_wait",
           [](Stream &self, Stream &other) {
             runHeldLaunches();
             callUnlocked(sarekStreamWaitStream, self.handle.get(),
                          other.handle.get());
           })
      .def("_wait", [](Stream &self, Event &event) {
        runHeldLaunches();
        callUnlocked(sarekStreamWaitEvent, self.handle.get(),
                     event.handle.get());
      });
}

static void bindEvent(nb::module_ &module) {
  nb::class_<Event>(module, "Event")
      .def("__init__",
           [](Event *self, const Device &device) {
             auto *event =
                 produce<SarekEvent *>(sarekEventCreate, device.handle);
             new (self) Event{share(event, sarekEventFree)};
           })
      .def("_record",
           [](Event &self) {
             runHeldLaunches();
             ActiveScope scope;
             callUnlocked(sarekEventRecord, self.handle.get());
           })
      .def("_record",
           [](Event &self, Stream &stream) {
             runHeldLaunches();
             callUnlocked(sarekEventRecordOn, self.handle.get(),
                          stream.handle.get());
           })
      .def("_query",
           [](Event &self) {
             return produce<bool>(sarekEventQuery, self.handle.get());
           })
      .def("_synchronize",
           [](Event &self) {
             callUnlocked(sarekEventSynchronize, self.handle.get());
           })
      .def("_elapsed", [](Event &self, Event &end) {
        return callUnlocked<double>(sarekEventElapsed, self.handle.get(),
                                    end.handle.get());
      });
}

static void bindProfile(nb::module_ &module) {
  nb::class_<Profile>(module, "Profile")
      .def("__init__",
           [](Profile *self) {
             auto scope = getScope();
             auto parent = scope ? scope->profile : nullptr;
             auto *profile =
                 produce<SarekProfile *>(sarekProfileCreate, parent.get());
             new (self) Profile{share(profile, sarekProfileFree, parent)};
           })
      .def("enter", [](Profile &self) { enterScope(nullptr, {}, self.handle); })
      .def("records", getRecords)
      .def("write_trace", [](Profile &self, const nb::bytes &path) {
        runHeldLaunches();
        callUnlocked(sarekProfileWriteTrace, self.handle.get(), path.c_str());
      });
}

void bindDevices(nb::module_ &module) {
  initializeScopes();
  bindDevice(module);
  bindStream(module);
  bindEvent(module);
  bindProfile(module);
  module.def("describe_cache", describeCache);
  module.def("clear_cache", [](bool disk) {
    Unlocked unlocked;
    sarekCacheClear(disk);
    sarekCacheResetStatistics();
  });
}

} // namespace sarek::python
