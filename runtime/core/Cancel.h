// Lets the application stop the launches that run on the host's threads.

#ifndef SAREK_RUNTIME_CORE_CANCEL_H
#define SAREK_RUNTIME_CORE_CANCEL_H

#include <chrono>

namespace sarek::runtime {

/// How long a thread works or waits between two questions to the handler.
constexpr std::chrono::milliseconds kCancelInterval(100);

/// Advances in ticks of a few milliseconds, and takes a few nanoseconds.
std::chrono::nanoseconds readCoarseClock();

bool hasCancelHandler();
/// Asks the handler now.
bool askCancelHandler();
/// Whether the launch that this thread has started must stop. Cheap enough to
/// ask between any two blocks.
bool isCancelled(std::chrono::nanoseconds now);

[[noreturn]] void failCancelled();

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_CANCEL_H
