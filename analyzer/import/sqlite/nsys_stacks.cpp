#include "analyzer/import/sqlite/nsys_stacks.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "analyzer/import/sqlite/table_reader.h"
#include "analyzer/model/stack_interner.h"
#include "analyzer/names/name_text.h"
#include "analyzer/util/statistics.h"

namespace cudiff {
namespace {

struct ChainEntry {
  int64_t depth = 0;  ///< 0 is the innermost.
  int64_t symbol = 0;
  int64_t module = 0;
};

using Chains = std::unordered_map<int64_t, std::vector<ChainEntry>>;

/// Each is outermost first. Entries without a symbol are left out.
Chains read_chains(TableReader& tables, std::string_view table) {
  Chains chains;
  tables.scan(table,
              {"id", "?stackDepth", "?symbol", "?module", "?unresolved", "?specialEntry", "?kernelMode"},
              [&](const TableRecord& row) {
                if (row[4] == 0 && row[5] == 0 && row[6] == 0)
                  chains[row[0]].push_back({row[1], row[2], row[3]});
              });
  for (auto& [id, chain] : chains) std::ranges::stable_sort(chain, std::greater{}, &ChainEntry::depth);
  return chains;
}

/// An export names binaries, and no source files or lines.
SourceFrame native_frame(std::string_view symbol, std::string_view module) {
  const std::string_view binary = module.substr(module.rfind('/') + 1);
  const bool is_system = module.starts_with("/usr/lib") || module.starts_with("/lib") ||
                         module.starts_with('[') || binary.starts_with("python") ||
                         name_text::has_any(module, {"/libpython", "/lib-dynload/", "/usr/local/cuda",
                                                     "/libcu", "/target-linux-", "/libstdc++"});
  // The CUDA runtime is often linked into the program.
  const bool is_runtime = symbol.starts_with("cuda") || symbol.starts_with("__cuda") ||
                          symbol.starts_with("libcudart") || symbol.starts_with("__device_stub");
  return {.function = std::string(symbol.substr(0, symbol.find('(', 1))),
          .file = std::string(binary),
          .origin = contains(module, "-packages/") ? CodeOrigin::package
                    : is_system || is_runtime      ? CodeOrigin::system
                                                   : CodeOrigin::user};
}

/// What lies between `prefix` and `suffix` in a function's name; empty if it has not both.
std::string between(const std::string& function, std::string_view prefix, std::string_view suffix) {
  if (!function.starts_with(prefix) || !function.ends_with(suffix)) return "";
  return function.substr(prefix.size(), function.size() - prefix.size() - suffix.size());
}

/// "add__Tensor" is "add_". An overload whose name is in lower case cannot be told from the operator's.
std::string without_overload(const std::string& name) {
  const size_t capital = name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return capital == std::string::npos ? name : name.substr(0, name.rfind('_', capital));
}

/// Interns the chains of one table for one process.
class ChainStacks {
 public:
  ChainStacks(const Chains& chains, const NsysStrings& strings, StackInterner& interner)
      : chains_(chains), strings_(strings), interner_(interner) {}

  /// Keeps the user's frames and the library function that each calls; if there are none, the innermost.
  StackId stack_of(int64_t id) {
    const auto chain = chains_.find(id);
    if (chain == chains_.end()) return 0;
    CallStack stack;
    bool called_by_user = false;
    for (const ChainEntry& entry : chain->second) {
      const SourceFrame& frame = frame_of(entry);
      const bool is_users = frame.origin == CodeOrigin::user && frame.function != "_start";
      const bool is_last = stack.innermost == kNoIndex && &entry == &chain->second.back();
      if (is_users || called_by_user || is_last)
        stack.innermost = interner_.link(stack.innermost, interner_.frame(frame));
      called_by_user = is_users;
      if (const std::string name = between(frame.function, "at::_ops::", "::call");
          !name.empty() && stack.framework_operator.empty())
        stack.framework_operator = "aten::" + without_overload(name);
      if (stack.backward_node.empty())
        stack.backward_node = between(frame.function, "torch::autograd::generated::", "::apply");
    }
    return interner_.stack(stack);
  }

 private:
  const SourceFrame& frame_of(const ChainEntry& entry) {
    const auto [frame, is_new] = frames_.try_emplace({entry.symbol, entry.module});
    if (is_new)
      frame->second = native_frame(referenced(strings_, entry.symbol), referenced(strings_, entry.module));
    return frame->second;
  }

  const Chains& chains_;
  const NsysStrings& strings_;
  StackInterner& interner_;
  std::map<std::pair<int64_t, int64_t>, SourceFrame> frames_;
};

struct CpuSample {
  Nanoseconds time = 0;
  int64_t chain = 0;
};

/// Only running threads are sampled, so a sample stands for one period at most.
void add_samples(TraceBuilder& builder, int64_t thread, std::vector<CpuSample>& samples,
                 ChainStacks& stacks) {
  if (samples.size() < 2) return;
  std::ranges::sort(samples, {}, &CpuSample::time);
  std::vector<double> distances;
  for (size_t next = 1; next < samples.size(); ++next)
    distances.push_back(double(samples[next].time - samples[next - 1].time));
  Nanoseconds& shortest = builder.trace().host_sample_period;
  const Nanoseconds period = std::clamp<Nanoseconds>(Nanoseconds(median_of(distances)), 1, 10'000'000);
  shortest = shortest == 0 ? period : std::min(shortest, period);
  for (size_t index = 0; index < distances.size(); ++index) {
    builder.add_host_sample(samples[index].time, std::min(period, Nanoseconds(distances[index])),
                            builder.thread(thread),
                            {.stack = stacks.stack_of(samples[index].chain), .state = HostState::running});
  }
}

}  // namespace

void read_nsys_stacks(TableReader& tables, const NsysStrings& strings, NsysEvents& events) {
  std::map<int64_t, std::vector<CpuSample>> samples;  // By global thread id.
  tables.scan("COMPOSITE_EVENTS", {"id", "start", "?globalTid", "?cpuCycles"}, [&](const TableRecord& row) {
    // The others were taken as the thread was scheduled out.
    if (row[3] != 0 && is_plausible_time(row[1])) samples[row[2]].push_back({row[1], row[0]});
  });
  const Chains of_calls = read_chains(tables, kNsysCallChains);
  const Chains of_samples = read_chains(tables, "SAMPLING_CALLCHAINS");
  for (auto& [key, process] : events.processes()) {
    Trace& trace = process.builder.trace();
    StackInterner interner(trace.stacks);
    ChainStacks call_stacks(of_calls, strings, interner);
    std::unordered_map<StackId, StackId> known{{0, 0}};
    for (StackId& stack : trace.api.stack) {
      const auto [entry, is_new] = known.try_emplace(stack);
      if (is_new) entry->second = call_stacks.stack_of(int64_t(stack) - 1);
      stack = entry->second;
    }
    if (samples.empty()) continue;
    ChainStacks sample_stacks(of_samples, strings, interner);
    for (const Index caller : std::set(trace.api.thread.begin(), trace.api.thread.end())) {
      const int64_t thread = trace.threads[caller];
      add_samples(process.builder, thread, samples[key << 24 | thread], sample_stacks);
    }
  }
}

}  // namespace cudiff
