// Reads SAREK_DEBUG, and writes its messages.

#include "core/Debug.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>

/// In the order of SarekDebugTopic.
static constexpr std::array kTopics{"transfer", "kernel",  "device",
                                    "memory",   "execute", "framework"};

unsigned sarek::runtime::readDebugTopics() {
  const char *setting = std::getenv("SAREK_DEBUG");
  std::string text = setting ? setting : "";
  for (char &c : text)
    c = c == ',' ? ' '
                 : static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  unsigned topics = 0;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (const auto *found = std::ranges::find(kTopics, word);
        found != kTopics.end())
      topics |= 1U << (found - kTopics.begin());
    else if (word == "all" || word == "1")
      topics = ~0U;
    else if (word != "0")
      std::fprintf(stderr,
                   "warning: unknown topic '%s' in SAREK_DEBUG; use %s or "
                   "all\n",
                   word.c_str(), abi::join(kTopics).c_str());
  }
  return topics;
}

bool sarekDebugEnabled(SarekDebugTopic topic) {
  return topic < kTopics.size() && sarek::runtime::isDebugged(topic);
}

void sarekDebugLog(SarekDebugTopic topic, const char *message) {
  if (message && sarekDebugEnabled(topic))
    std::fprintf(stderr, "[sarek:%s] %s\n", kTopics[topic], message);
}
