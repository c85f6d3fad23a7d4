#include "analyzer/profile/tables.h"

#include <algorithm>
#include <limits>
#include <map>

#include "analyzer/model/distribution.h"
#include "analyzer/names/name_collisions.h"
#include "analyzer/profile/operations.h"

namespace cudiff {
namespace {

Variant variant_of_row(const TableRow& row) {
  Variant variant;
  if (row.kind == RowKind::copy) variant.work.kind = WorkKind::copy;
  if (row.kind == RowKind::memset) variant.work.kind = WorkKind::memset;
  variant.work.direction = row.direction;
  variant.work.host_memory = row.host_memory;
  variant.work.launch = row.launch;
  variant.counters = row.counters;
  variant.steady = row.durations;
  variant.bytes = row.bytes;
  variant.file_count = row.durations.count;
  variant.file_total = row.durations.total;
  return variant;
}

/// A version 1 Profile only warns that its table is cut short, and does not hold the time that it lacks.
bool lacks_unknown_time(const Profile* table) {
  return table->losses.unlisted_time == 0 &&
         std::ranges::any_of(table->losses.warnings, [](const std::string& text) {
           return text.starts_with("A table is incomplete");
         });
}

bool is_cut_short(const Profile* table) {
  return table->losses.unlisted_time > 0 || lacks_unknown_time(table);
}

/// For each operation with rows so small that some table may lack them: how many of its largest rows are
/// listed everywhere. An operation has several rows where its kernels' names were cut alike.
using ListedRows = std::map<std::string, size_t>;

/// Expects each operation's variants in descending order of time.
ListedRows rows_listed_everywhere(const std::vector<Profile*>& profiles) {
  constexpr double kRunToRun = 1.25;
  ListedRows listed;
  for (const Profile* cut : profiles) {
    if (!is_cut_short(cut)) continue;
    Nanoseconds largest =
        lacks_unknown_time(cut) ? std::numeric_limits<Nanoseconds>::max() : cut->losses.unlisted_time;
    for (const Operation& operation : cut->operations) {
      if (operation.on_gpu() && !operation.variants.empty())
        largest = std::min(largest, operation.variants.back().steady.total);
    }
    for (const Profile* other : profiles) {
      for (const Operation& operation : other->operations) {
        const Operation* same = cut->find(operation.key);
        const size_t rows = same != nullptr ? same->variants.size() : 0;
        if (!operation.on_gpu() || operation.variants.size() <= rows ||
            double(operation.variants[rows].steady.total) > double(largest) * kRunToRun)
          continue;
        size_t& fewest = listed.try_emplace(operation.key, rows).first->second;
        fewest = std::min(fewest, rows);
      }
    }
  }
  return listed;
}

/// Returns their time.
Nanoseconds remove_other_rows(Profile& profile, const ListedRows& listed) {
  Nanoseconds time = 0;
  for (Operation& operation : profile.operations) {
    const auto kept = listed.find(operation.key);
    if (kept == listed.end()) continue;
    for (; operation.variants.size() > kept->second; operation.variants.pop_back())
      time = saturating_sum(time, operation.variants.back().steady.total);
    if (!operation.variants.empty()) total_from_variants(operation, 1);
  }
  std::erase_if(profile.operations, [](const Operation& operation) { return operation.variants.empty(); });
  return time;
}

void add_unlisted_row(Profile& profile, Nanoseconds time) {
  const TableRow row{.name = std::string(kUnlistedRowsName), .durations = {1, time}};
  Variant variant = variant_of_row(row);
  variant.work.name = StringId(profile.names.size());
  profile.names.push_back(row.name);
  Operation& pool = profile.operations.emplace_back(identify_work(variant.work, KernelName(row.name)));
  pool.label = row.name;
  pool.variants.push_back(std::move(variant));
  total_from_variants(pool, 1);
}

}  // namespace

Profile reduce(const SummaryTables& tables) {
  Profile profile;
  profile.environment = tables.environment;
  profile.losses = tables.losses;
  profile.coverage = tables.coverage;
  profile.coverage.timeline = false;
  profile.totals = zero_totals(profile.coverage);

  std::map<std::string, size_t> by_key;
  for (const TableRow& row : tables.rows) {
    Variant variant = variant_of_row(row);
    if (!row.name.empty()) {
      variant.work.name = StringId(profile.names.size());
      profile.names.push_back(row.name);
    }
    if (row.kind == RowKind::api) {
      add_known(profile.totals.api_count, row.durations.count);
    } else {
      count_work(profile.totals, variant.work.kind, row.durations.count, row.durations.total, row.bytes);
    }
    Operation identity = row.kind == RowKind::api ? identify_call(row.name)
                                                  : identify_work(variant.work, KernelName(row.name));
    const auto [entry, is_new] = by_key.try_emplace(identity.key, profile.operations.size());
    if (is_new) profile.operations.push_back(std::move(identity));
    profile.operations[entry->second].variants.push_back(std::move(variant));
  }
  for (Operation& operation : profile.operations) total_from_variants(operation, 1);
  sort_operations(profile);
  resolve_name_collisions(profile);
  return profile;
}

std::optional<std::array<std::vector<Run>, 2>> pool_unlisted_rows(std::span<const Run> base,
                                                                  std::span<const Run> candidate) {
  bool any_cut_short = false;
  for (const std::span<const Run> side : {base, candidate}) {
    for (const Run& run : side) {
      for (const Profile& profile : run.ranks) {
        if (profile.steps.source != StepSource::tables) return std::nullopt;
        any_cut_short |= is_cut_short(&profile);
      }
    }
  }
  if (!any_cut_short) return std::nullopt;

  std::array pooled{std::vector(base.begin(), base.end()), std::vector(candidate.begin(), candidate.end())};
  std::vector<Profile*> profiles;
  for (std::vector<Run>& side : pooled) {
    for (Run& run : side) {
      for (Profile& profile : run.ranks) profiles.push_back(&profile);
    }
  }
  for (Profile* profile : profiles) {
    for (Operation& operation : profile->operations)
      std::ranges::stable_sort(operation.variants, std::greater{},
                               [](const Variant& row) { return row.steady.total; });
  }
  const ListedRows listed = rows_listed_everywhere(profiles);
  const bool rest_is_known = std::ranges::none_of(profiles, lacks_unknown_time);
  for (Profile* profile : profiles) {
    const Nanoseconds rest =
        saturating_sum(remove_other_rows(*profile, listed), profile->losses.unlisted_time);
    // A table that shares no row with the others keeps this one, as every Profile has an operation.
    if (rest_is_known || profile->operations.empty()) add_unlisted_row(*profile, rest);
    sort_operations(*profile);
  }
  return pooled;
}

}  // namespace cudiff
