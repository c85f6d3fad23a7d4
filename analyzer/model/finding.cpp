#include "analyzer/model/finding.h"

#include <array>

namespace cudiff {
namespace {

struct CauseWords {
  std::string_view name;
  std::string_view label;
};

constexpr std::array<CauseWords, size_t(Cause::workload_changed) + 1> kCauseWords{{
    {"kernel_slower", "Kernel time"},
    {"kernel_replaced", "Kernel choice"},
    {"precision_changed", "Precision"},
    {"misaligned", "Alignment"},
    {"extra_gpu_work", "Amount of GPU work"},
    {"pageable_copy", "Pageable copies"},
    {"fragmented_copy", "Fragmented copies"},
    {"slow_copy", "Copy speed"},
    {"extra_sync", "Synchronisation"},
    {"allocation_churn", "Allocation"},
    {"api_slower", "API calls"},
    {"graph_lost", "CUDA graphs"},
    {"launch_bound", "Launch overhead"},
    {"host_gap", "Host gaps"},
    {"lost_overlap", "Overlap"},
    {"collective_slower", "Collectives"},
    {"startup_slower", "Start-up"},
    {"device_state", "GPU state"},
    {"workload_changed", "Workload"},
}};

}  // namespace

std::string_view cause_name(Cause cause) { return kCauseWords[size_t(cause)].name; }

std::string_view cause_label(Cause cause) { return kCauseWords[size_t(cause)].label; }

}  // namespace cudiff
