#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analyzer/import/sqlite/table_reader.h"

namespace cudiff {

/// A table's rows by id, for the lookup that every event makes. The small ids that tracers give out
/// need no hashing.
template <typename Value>
class IdMap {
 public:
  void set(int64_t id, Value value) {
    if (uint64_t(id) >= kSmallIds) {
      large_[id] = std::move(value);
      return;
    }
    if (uint64_t(id) >= small_.size()) small_.resize(id + 1);
    small_[id] = std::move(value);
  }

  /// Null if there is no such row.
  Value* find(int64_t id) {
    if (uint64_t(id) < small_.size() && small_[id]) return &*small_[id];
    const auto found = large_.find(id);
    return found == large_.end() ? nullptr : &found->second;
  }

  /// Throws if there is no such row.
  Value& at(int64_t id) {
    return uint64_t(id) < small_.size() && small_[id] ? *small_[id] : referenced(large_, id);
  }

 private:
  static constexpr uint64_t kSmallIds = 1 << 16;

  std::vector<std::optional<Value>> small_;
  std::unordered_map<int64_t, Value> large_;
};

}  // namespace cudiff
