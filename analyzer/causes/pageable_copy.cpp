#include <cmath>

#include "analyzer/causes/causes.h"
#include "analyzer/causes/phrases.h"
#include "analyzer/causes/transfers.h"

namespace cudiff::comparing {
namespace {

/// Below this many bytes a step, the kind of host memory costs next to nothing.
constexpr double kLeastPageableBytes = 64 * 1024;

double pageable_bytes(const Usage& usage) {
  double bytes = 0;
  for (const Use& use : usage.uses) bytes += use.work().host_memory == MemoryKind::pageable ? use.bytes : 0;
  return bytes;
}

bool moved_to_or_from_pageable(const Pair& pair) {
  if (pair.kind() != OperationKind::copy) return false;
  const auto unknown = pair.map([](const Usage& usage) {
    return usage.time_share([](const Use& use) { return use.work().host_memory == MemoryKind::unknown; });
  });
  const auto shares =
      pair.map([](const Usage& usage) { return usage.bytes > 0 ? pageable_bytes(usage) / usage.bytes : 0; });
  return unknown.larger() < 0.5 && std::abs(shares.delta()) > 0.1 &&
         std::abs(pair.map(pageable_bytes).delta()) >= kLeastPageableBytes;
}

}  // namespace

void find_pageable_copy(Ledger& ledger) {
  const Evidence& evidence = ledger.evidence;
  for (const size_t index : ledger.open_pairs(moved_to_or_from_pageable)) {
    const Pair& pair = evidence.pairs[index];
    const auto bytes = pair.map(pageable_bytes);
    Claim& claim = ledger.open(Cause::pageable_copy, bytes.delta() > 0);
    ledger.take_pair(claim, index);
    ledger.take_calls(claim, {CallClass::copy, CallClass::blocking_copy});
    const std::vector<size_t> sites = ledger.sites_beside(index);
    ledger.take_sites(claim, sites);
    // The host is held in the call, and loses its lead over the GPU.
    const auto in_calls = pair.both(&Usage::call_time);
    claim.most_idle = std::abs(in_calls.delta());
    claim.headline = fmt::format("{} {} pageable host memory",
                                 pair.count_changed ? pair.name() : name_and_count(evidence, pair),
                                 claim.worse ? "now uses" : "no longer uses");
    if (!pair.two_sided()) {
      claim.headline = fmt::format("{} with pageable host memory {}", pair.name(),
                                   claim.worse ? "is new" : "no longer runs");
    } else if (pair.count_changed) {
      claim.headline += fmt::format(", in {} pieces", arrow(pair.both(&Usage::count), format_count));
    }
    claim.evidence = {timing_line(evidence, pair),
                      fmt::format("pageable {} {}", arrow(bytes, format_bytes), per_step(evidence))};
    if (in_calls.larger() > 0)
      claim.evidence.back() += "; host time in the calls " + arrow(in_calls, format_duration);
    claim.evidence.push_back(transfer_line(evidence, pair));
    // A new copy from the host may follow new work on the CPU, which is a cause of its own.
    if (!pair.count_changed) ledger.take_stalls_around_calls(claim, sites, in_calls.delta());
    claim.next_step = fmt::format(
        "{} the host buffer: pin_memory=True with non_blocking=True in PyTorch, cudaHostAlloc in CUDA.",
        pair.two_sided() ? "Pin" : "Leave the data on the GPU if you can. If not, pin");
  }
}

}  // namespace cudiff::comparing
