// A list that the warm path of a launch can search without a lock.

#ifndef SAREK_LIB_ENGINE_APPENDONLYLIST_H
#define SAREK_LIB_ENGINE_APPENDONLYLIST_H

#include <atomic>
#include <memory>

namespace sarek::engine {

/// This class is thread-safe.
template <typename Item>
class AppendOnlyList {
public:
  ~AppendOnlyList() {
    for (Node *node = head; node;)
      delete std::exchange(node, node->next.load());
  }

  template <typename Predicate>
  Item *find(Predicate matches) const {
    for (Node *node = head; node; node = node->next)
      if (matches(*node->item))
        return node->item.get();
    return nullptr;
  }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (Node *node = head; node; node = node->next)
      visit(*node->item);
  }

  Item *append(std::unique_ptr<Item> item) {
    auto *node = new Node{std::move(item)};
    *std::exchange(tail, &node->next) = node;
    return node->item.get();
  }

private:
  struct Node {
    std::unique_ptr<Item> item;
    std::atomic<Node *> next;
  };

  std::atomic<Node *> head;
  std::atomic<Node *> *tail = &head;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_APPENDONLYLIST_H
