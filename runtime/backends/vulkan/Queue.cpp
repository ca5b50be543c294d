// Submits command buffers from a ring. Each ends with a barrier and then a
// timestamp, so that an event puts nothing between two launches.

#include "backends/vulkan/Queue.h"
#include "backends/Waits.h"

namespace sarek::runtime::vulkan {

void recordBarrier(VkCommandBuffer commands, Reader reader) {
  constexpr VkPipelineStageFlags kStages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags kWrites =
      VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = kWrites,
                          .dstAccessMask = kWrites | VK_ACCESS_SHADER_READ_BIT |
                                           VK_ACCESS_UNIFORM_READ_BIT |
                                           VK_ACCESS_TRANSFER_READ_BIT};
  VkPipelineStageFlags later = kStages;
  if (reader == Reader::Host) {
    later |= VK_PIPELINE_STAGE_HOST_BIT;
    barrier.dstAccessMask |= VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT;
  }
  getLoader().vkCmdPipelineBarrier(commands, kStages, later, 0, 1, &barrier, 0,
                                   nullptr, 0, nullptr);
}

Queue::Queue(const Adapter &adapter, VkDevice device) : device(device) {
  constexpr std::string_view kAction = "prepare its queue";
  vk.vkGetDeviceQueue(device, adapter.queueFamily, 0, &queue);
  pool = create(device, vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                 .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                 .queueFamilyIndex = adapter.queueFamily},
                kAction);
  if (adapter.timestampBits != 0)
    timestamps = create(device, vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
                        {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                         .queryCount = kBatches},
                        kAction);
  VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool.get(),
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  for (Batch &batch : batches)
    check(vk.vkAllocateCommandBuffers(device, &one, &batch.commands), kAction);
  VkSemaphoreTypeCreateInfo timeline{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  progress = create(
      device, vk.vkCreateSemaphore, vk.vkDestroySemaphore,
      {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &timeline},
      kAction);
}

void Queue::verify(VkResult result, std::string_view action) const {
  if (result == VK_ERROR_DEVICE_LOST)
    lost = true;
  check(lost ? VK_ERROR_DEVICE_LOST : result, action);
}

VkCommandBuffer Queue::begin() {
  verify(VK_SUCCESS, "record commands");
  if (submitted - retired == kBatches)
    wait(retired + 1);
  uint32_t index = (submitted + 1) % kBatches;
  VkCommandBuffer commands = batches[index].commands;
  VkCommandBufferBeginInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  verify(vk.vkResetCommandBuffer(commands, 0), "record commands");
  verify(vk.vkBeginCommandBuffer(commands, &info), "record commands");
  if (timestamps)
    vk.vkCmdResetQueryPool(commands, timestamps.get(), index, 1);
  return commands;
}

Serial Queue::end(Reader reader) {
  uint32_t index = (submitted + 1) % kBatches;
  Batch &batch = batches[index];
  recordBarrier(batch.commands, reader);
  if (timestamps)
    vk.vkCmdWriteTimestamp(batch.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                           timestamps.get(), index);
  verify(vk.vkEndCommandBuffer(batch.commands), "record commands");
  VkSemaphore semaphore = progress.get();
  Serial serial = submitted + 1;
  VkTimelineSemaphoreSubmitInfo signal{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &serial};
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .pNext = &signal,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &batch.commands,
                    .signalSemaphoreCount = 1,
                    .pSignalSemaphores = &semaphore};
  verify(vk.vkQueueSubmit(queue, 1, &info, nullptr), "submit commands");
  return submitted = serial;
}

void Queue::await(Serial serial) const {
  VkSemaphore semaphore = progress.get();
  VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                           .semaphoreCount = 1,
                           .pSemaphores = &semaphore,
                           .pValues = &serial};
  auto wait = [&] {
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT)
      result = vk.vkWaitSemaphores(device, &info, UINT64_MAX);
    return result;
  };
  verify(waitPatiently(wait, lacksMemory), "finish its work");
}

bool Queue::isDone(Serial serial) const {
  Serial reached = 0;
  verify(vk.vkGetSemaphoreCounterValue(device, progress.get(), &reached),
         "follow its work");
  return reached >= serial;
}

void Queue::retireOldest() {
  uint32_t index = (retired + 1) % kBatches;
  Batch &batch = batches[index];
  if (batch.moment && timestamps)
    verify(vk.vkGetQueryPoolResults(
               device, timestamps.get(), index, 1, sizeof(uint64_t),
               &batch.moment->ticks, sizeof(uint64_t),
               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
           "read a timestamp");
  batch.moment.reset();
  ++retired;
}

void Queue::wait(Serial serial) {
  verify(VK_SUCCESS, "finish its work");
  if (retired < serial)
    await(serial);
  while (retired < serial)
    retireOldest();
}

std::shared_ptr<const Moment> Queue::mark() {
  if (retired == submitted || isDone(submitted))
    submit(Reader::Device, [](VkCommandBuffer) {});
  std::shared_ptr<Moment> &moment = batches[submitted % kBatches].moment;
  if (!moment)
    moment = std::make_shared<Moment>(Moment{submitted});
  return moment;
}

} // namespace sarek::runtime::vulkan
