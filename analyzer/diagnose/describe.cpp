#include "analyzer/diagnose/describe.h"

#include <algorithm>
#include <map>

#include <functional>
#include <set>
#include "analyzer/model/link_rate.h"
#include "analyzer/names/name_collisions.h"

namespace cudiff::analysis {
namespace {

/// The kernels that `side` launches more often than the other, costliest first; all, if there is none such.
std::vector<const KernelName*> surplus_kernels(const Pair& pair, SideId side) {
  std::map<std::string_view, double> surplus;
  for (const SideId each : kSides) {
    for (const Use& use : pair[each].uses)
      surplus[use.kernel->normalized] += each == side ? use.count : -use.count;
  }
  std::vector<const KernelName*> all;
  std::vector<const KernelName*> more;
  for (const Use& use : pair[side].uses) {
    const auto entry = surplus.find(use.kernel->normalized);
    if (entry == surplus.end() || entry->first.empty()) continue;
    all.push_back(use.kernel);
    if (entry->second > 0.01) more.push_back(use.kernel);
    surplus.erase(entry);
  }
  return pair.match == Match::position && !more.empty() ? more : all;
}

void add_version(Facts& facts, const Evidence& evidence, const std::string& key, const std::string& title) {
  const auto versions = evidence.subjects.map([&](const Subject& subject) {
    const auto& libraries = subject.first().environment.libraries;
    return libraries.contains(key) ? libraries.at(key).version : "";
  });
  if (!versions.smaller().empty()) facts.set("library", title).set("library_version", versions);
}

}  // namespace

void add_timing(Facts& facts, const Pair& pair) {
  facts.set("calls_per_step", pair.both(&Usage::count)).set("ns_per_step", pair.both(&Usage::time));
  if (!pair.two_sided()) return;
  if (!pair.both(&Usage::count).differ_by(threshold::kSlightly))
    facts.set("ns_per_call", pair.map(std::mem_fn(&Usage::time_per_call)));
  if (pair.time.smaller() <= 0) return;
  if (const auto rates = pair.map(std::mem_fn(&Usage::teraflops)); rates.smaller() > 0) {
    facts.set("tflops", rates);
  } else if (pair.kind() == OperationKind::copy && pair.both(&Usage::bytes).smaller() > 0) {
    facts.set("copy_bytes_per_second",
              pair.map([](const Usage& usage) { return usage.bytes / usage.time * 1e9; }));
  }
}

void add_kernels(Finding& finding, const Pair& pair) {
  for (const auto spelling : {&KernelName::brief, &KernelName::normalized}) {
    for (const SideId side : kSides) {
      for (const KernelName* kernel : surplus_kernels(pair, side))
        finding.kernels[side].push_back(kernel->*spelling);
    }
    if (finding.kernels.base != finding.kernels.candidate) return;
    finding.kernels = {};
  }
}

void add_library_call(Facts& facts, const Evidence& evidence, const Pair& pair) {
  const auto problems =
      pair.map([](const Usage& usage) { return usage.present() ? usage.uses.front().problem() : nullptr; });
  if (problems.base && problems.candidate) {
    const auto add = [&](FactId id, const auto& spell) {
      facts.set_change(
          id, problems.map([&](const Problem* problem) { return std::string(spell(problem->call)); }));
    };
    add("function", [](const LibraryCall& call) { return call.function; });
    add("type", [](const LibraryCall& call) { return call.types[0]; });
    add("compute_type", [](const LibraryCall& call) { return call.compute_type; });
    add("math_mode",
        [](const LibraryCall& call) { return call.math_mode ? std::to_string(*call.math_mode) : ""; });
    add("fast_accumulation", [](const LibraryCall& call) {
      return !call.fast_accumulation ? "" : *call.fast_accumulation ? "on" : "off";
    });
    // Backend engines and legacy algorithms are numbered apart.
    if (problems.base->is_from_cudnn() && problems.base->call.function == problems.candidate->call.function) {
      add("engine", [](const LibraryCall& call) { return call.engine ? std::to_string(*call.engine) : ""; });
      if (!facts.attribute("engine")) add("knobs", [](const LibraryCall& call) { return call.algorithm; });
      add("layout", [](const LibraryCall& call) { return call.layout; });
    }
    const auto workspaces = problems.map(
        [](const Problem* problem) { return std::optional<double>(problem->call.workspace_bytes); });
    if (evidence.subjects.same_tracer && workspaces.base != workspaces.candidate)
      facts.set("workspace_bytes", workspaces);
  }
  if (pair.role() == KernelRole::gemm) add_version(facts, evidence, "cublas", "cuBLAS");
  const bool by_cudnn = problems.candidate && problems.candidate->is_from_cudnn();
  if (pair.role() == KernelRole::convolution || by_cudnn) add_version(facts, evidence, "cudnn", "cuDNN");
}

void add_link(Facts& facts, const Evidence& evidence, const Pair& pair) {
  const CopyDirection direction = pair.newest().operation->direction;
  if (!crosses_link(direction)) return;
  const auto rates = evidence.subjects.mean([&](const Profile& run) {
    double bytes = 0;
    double span = 0;
    for (const CopyBursts& bursts : run.bursts) {
      if (bursts.direction != direction) continue;
      bytes += double(bursts.bytes);
      span += double(bursts.span);
    }
    return span > 0 ? bytes / span * 1e9 : 0;
  });
  if (rates.smaller() > 0 && pair.both(&Usage::count).larger() > 1)
    facts.set("burst_bytes_per_second", rates);

  const auto links = evidence.subjects.map([](const Subject& subject) {
    const auto& devices = subject.first().environment.devices;
    return devices.empty() ? std::nullopt : link_rate(devices.front());
  });
  if (!links.base || !links.candidate) return;
  facts.set("link_bytes_per_second", links.map([](const auto& link) { return link->bytes_per_second; }));
  facts.set(links.base->assumed || links.candidate->assumed ? FactId("assumed_link") : FactId("link"),
            links.map([](const auto& link) { return link->name(); }));
}

void add_idle(Facts& facts, const Evidence& evidence) {
  if (evidence.subjects.coverage.timeline) facts.set("idle_ns_per_step", evidence.idle());
}

void add_neighbours(Facts& facts, const Profile& profile, const Transition& transition) {
  facts.set("before", bare_label(profile.operations[transition.before]));
  facts.set("after", bare_label(profile.operations[transition.after]));
}

void add_neighbours(Facts& facts, const Evidence& evidence, const Site& site, SideId side) {
  if (!site[side].longest) side = opposite(side);
  add_neighbours(facts, *evidence.subjects[side].runs[site[side].run], *site[side].longest);
}

void add_intermittence(Facts& facts, const Spread& gap) {
  if (gap.median < threshold::kMost * gap.mean &&
      gap.outlier_share * gap.outlier_mean > threshold::kMinorShare * gap.mean)
    facts.set("stall_share", gap.outlier_share).set("stall_ns", gap.outlier_mean);
}

bool same_launches(const Pair& pair, bool other_model) {
  if (!pair.computes() || !pair.two_sided() || pair.kernels_changed() || pair.count_changed) return false;
  if (pair.base.uses.front().work().launch.registers != pair.candidate.uses.front().work().launch.registers)
    return false;
  const Both<double> threads = pair.map(threads_launched);
  const bool other_grids = threads.smaller() > 0 && threads.differ_by(threshold::kNoticeably);
  return other_model || (!other_grids && code_hashes(pair).value_or(Both<uint32_t>{}).delta() == 0);
}

std::optional<Both<uint32_t>> code_hashes(const Pair& pair) {
  const auto hash_of = [](const Use& use) { return use.work().code.hash; };
  Both<uint32_t> hashes;
  bool differ = false;
  for (const SideId side : kSides) {
    const Usage& usage = pair[side];
    if (usage.time_share(hash_of) < threshold::kNearlyAll) return std::nullopt;
    std::set<uint32_t> others{0};
    for (const Use& use : pair[opposite(side)].uses) others.insert(hash_of(use));
    const auto is_own = [&](const Use& use) { return !others.contains(hash_of(use)); };
    const bool has_own = usage.time_share(is_own) > threshold::kOtherKernelsShare;
    hashes[side] = hash_of(has_own ? *std::ranges::find_if(usage.uses, is_own) : usage.uses.front());
    differ |= has_own;
  }
  return differ ? hashes : Both<uint32_t>{hashes.candidate, hashes.candidate};
}

void add_parts(Finding& finding, const Evidence& evidence, const std::vector<size_t>& pairs) {
  for (const size_t index : pairs) {
    const Pair& pair = evidence.pairs[index];
    FindingPart& part = finding.parts.emplace_back(FindingPart{.operation = pair.name()});
    add_timing(part, pair);
    if (pair.match != Match::position) continue;
    // The times are those of all the kernels that took one another's place.
    if (pair.other_kernels() > 0) part.set("other_kernels", double(pair.other_kernels()));
    const Usage& base = pair.base;
    const auto replaced = std::ranges::count(base.members, base.members[base.lead].run, &Member::run);
    part.set("replaced", bare_label(*base.operation));
    if (replaced > 1) part.set("others_replaced", double(replaced - 1));
  }
}

bool advise_reproducer(Finding& finding, const Evidence& evidence, const Pair& pair) {
  if (pair.kind() != OperationKind::gemm || !pair.two_sided()) return false;
  finding.advice = Advice::reproduce_gemm;
  finding.set("run", evidence.subjects.map(std::mem_fn(&Subject::name)))
      .set("name", pair.candidate.operation->label);
  return true;
}

bool loads_code_in_steps(const Evidence& evidence) {
  return evidence.subjects.candidate.first().steps.has_loop() &&
         evidence.calls({CallClass::load}, &Usage::count).delta() > threshold::kMost;
}

}  // namespace cudiff::analysis
