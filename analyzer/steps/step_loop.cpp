#include "analyzer/steps/step_loop.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyzer/model/thresholds.h"
#include "analyzer/steps/loop_judge.h"

namespace cudiff {
namespace {

constexpr size_t kAnchorsPerCount = 6;  ///< Symbols that occur equally often mostly give the same iterations.
constexpr Index kLongestLayer = 100;    ///< In launches.
constexpr size_t kMostPhases = 12;
constexpr Index kMostMicroBatches = 16;

/// What a loop's typical iteration is made of, less what `inner`'s is.
struct Makeup {
  std::set<Symbol> symbols;
  size_t kernels = 0;
  bool takes_input = false;
  bool meets_host = false;  ///< It takes input, waits, or replays a graph: as steps do and layers do not.

  Makeup(const SymbolText& text, const Loop& loop, const Makeup* inner = nullptr) {
    for (const Symbol symbol : loop.typical_iteration(text)) {
      const SymbolInfo& info = text.alphabet[symbol];
      if (info.incidental || (inner && inner->symbols.contains(info.likeness))) continue;
      if (!symbols.insert(info.likeness).second) continue;
      kernels += info.is_kernel;
      takes_input |= info.is_input;
      meets_host |= info.is_input || !info.is_event;
    }
  }
};

double typical_iterations(const SymbolText& text, const Loop& loop) {
  return loop.coverage * double(text.symbols.size()) / loop.length();
}

/// Ranks anchors of one loop: the best covers most, and occurs nowhere but once in each iteration.
double regularity(const SymbolText& text, const Loop& loop) {
  return loop.coverage * std::min(1.0, typical_iterations(text, loop) / double(loop.anchors.size()));
}

/// Whether `outer`, whose iterations hold several of `inner`'s, is the step.
bool outer_is_step(const SymbolText& text, const Loop& inner, const Loop& outer) {
  const Makeup inside(text, inner);
  const Makeup added(text, outer, &inside);
  const double explained = inner.coverage / outer.coverage;
  if (explained < (inside.meets_host ? 0.5 : 0.8)) return true;
  if (explained < 1 && typical_iterations(text, inner) < 1.5 * typical_iterations(text, outer))
    return true;  // A mere part.
  if (explained > 1.5 || (outer.anchors.size() < 3 && !outer.whole_iterations)) return false;
  // An iteration that waits for its result and has layers of its own is a generated token.
  const bool has_layers = inside.meets_host && inner.length() > 3 * inside.symbols.size();
  const bool seldom_interrupted = inside.meets_host && inside.kernels > 2 &&
                                  explained > threshold::kNearlyAll &&
                                  outer.anchors.size() < kMostMicroBatches;
  if ((has_layers || seldom_interrupted) && outer.length() > kMostMicroBatches * inner.length()) return false;
  if (added.symbols.size() * 2 >= inside.symbols.size() && (inside.symbols.size() <= 2 || added.kernels > 0))
    return true;
  const bool could_be_layer =
      !has_layers && inner.length() <= kLongestLayer && outer.length() <= kMostLayers * inner.length();
  return could_be_layer && (added.takes_input || (!inside.meets_host && added.kernels >= 2));
}

/// Names each index in the text by the `width` symbols that start there. Returns the number of names.
size_t name_indices(const SymbolText& text, size_t width, std::vector<Symbol>& names) {
  constexpr size_t kMostNames = 1 << 16;
  std::unordered_map<uint64_t, Symbol> known;
  names.assign(text.symbols.size() - width + 1, 0);
  for (size_t index = 0; index < names.size(); ++index) {
    uint64_t hash = 0;
    for (size_t offset = 0; offset < width; ++offset)
      hash = hash * 0x9E3779B97F4A7C15 + text.symbols[index + offset] + 1;
    if (known.size() < kMostNames) known.try_emplace(hash, Symbol(known.size()));
    const auto found = known.find(hash);
    names[index] = found == known.end() ? Symbol(kMostNames) : found->second;
  }
  return kMostNames + 1;
}

/// Tries as anchors the names that `names` gives to the text's indices, the most frequent first.
void improve(const SymbolText& text, std::span<const Symbol> names, size_t name_count,
             std::optional<Loop>& best) {
  std::vector<Index> ends(name_count + 1);
  for (const Symbol name : names) ++ends[name + 1];
  std::map<Index, std::vector<Symbol>, std::greater<>> by_count;
  for (Symbol name = 0; name < name_count; ++name) {
    if (ends[name + 1] >= 2) by_count[ends[name + 1]].push_back(name);
    ends[name + 1] += ends[name];
  }
  std::vector<Index> indices(names.size());
  for (Index index = 0; index < names.size(); ++index) indices[ends[names[index]]++] = index;

  const bool has_graph_launches = !text.alphabet.back().is_sync;
  for (const auto& [count, candidates] : by_count) {
    size_t tried = 0;
    size_t failed = 0;
    for (const Symbol name : candidates) {
      const auto anchors = std::span(indices).subspan(ends[name] - count, count);
      const SymbolInfo& info = text.alphabet[text.symbols[anchors.front()]];
      if (info.in_graph && has_graph_launches) continue;
      if (double(anchors.back() - anchors.front()) < kLeastCoverage / 2 * double(names.size())) continue;
      if (++tried > kAnchorsPerCount || failed > kAnchorsPerCount / 2) break;
      std::optional<Loop> loop = judge_anchors(text, anchors);
      failed += !loop;
      if (!loop) continue;
      loop->width = text.symbols.size() - names.size() + 1;
      const bool nests = best && loop->length() * 2 >= best->length() * 3;
      const bool nested = best && best->length() * 2 >= loop->length() * 3;
      const bool better = !best    ? true
                          : nests  ? outer_is_step(text, *best, *loop)
                          : nested ? !outer_is_step(text, *loop, *best)
                                   : regularity(text, *loop) > regularity(text, *best);
      if (better) best = std::move(loop);
    }
  }
}

std::optional<Loop> find_main_loop(const SymbolText& text) {
  std::optional<Loop> best;
  improve(text, text.symbols, text.alphabet.size(), best);
  // Where every kernel runs several times a step, only a run of several is unique to an index in it.
  for (const size_t width : {3, 12}) {
    if ((best && best->coverage >= 0.75) || text.symbols.size() < 4 * width) break;
    std::vector<Symbol> names;
    const size_t name_count = name_indices(text, width, names);
    improve(text, names, name_count, best);
  }
  return best;
}

/// Loading, initialising and autotuning are loops too, and can outnumber the steps. What follows them is the
/// job, unless it is a part of what came before, as a final evaluation is, or much plainer.
bool follows_start_up(const SymbolText& text, const Loop& later, const std::optional<Loop>& earlier) {
  constexpr size_t kFewestIterations = 4;
  const Makeup whole(text, later);
  if (later.anchors.size() < kFewestIterations || whole.kernels < 2) return false;
  if (!earlier) return later.anchors.size() >= 2 * kFewestIterations;
  const auto launches_in = [&](const Loop& loop) {
    std::vector<size_t> counts(text.alphabet.size());
    for (size_t index = loop.anchors.front(); index < loop.end; ++index)
      ++counts[text.alphabet[text.symbols[index]].likeness];
    return counts;
  };
  // A step or two may run in the midst of tuning, when the job has more than one function to compile.
  const std::vector<size_t> before = launches_in(*earlier), after = launches_in(later);
  const auto fresh = size_t(std::ranges::count_if(whole.symbols, [&](Symbol symbol) {
    return text.alphabet[symbol].is_kernel && before[symbol] * 2 * kFewestIterations < after[symbol];
  }));
  return whole.kernels * 4 >= Makeup(text, *earlier).kernels * 3 && fresh * 2 >= whole.kernels;
}

/// For a loop that was found in the end of the text.
void take_earlier_iterations(const SymbolText& text, Loop& loop) {
  std::vector<uint32_t> scratch(text.alphabet.size());
  const Content typical(loop.typical_iteration(text), text.alphabet, scratch);
  const Index length = loop.length();
  std::vector<Index> earlier;
  for (Index first = loop.anchors.front();
       first >= length && text.symbols[first - length] == text.symbols[first] &&
       Content(std::span(text.symbols).subspan(first - length, length), text.alphabet, scratch)
           .resembles(typical);) {
    first = first - length;
    earlier.push_back(first);
  }
  loop.anchors.insert(loop.anchors.begin(), earlier.rbegin(), earlier.rend());
  loop.typical += earlier.size();
}

}  // namespace

std::optional<Loop> find_step_loop(const SymbolText& text) {
  std::optional<Loop> best = find_main_loop(text);
  size_t start = best ? best->end : text.symbols.size() / 2;
  for (size_t phase = 0; phase < kMostPhases && start < text.symbols.size(); ++phase) {
    const SymbolText rest{{text.symbols.begin() + std::ptrdiff_t(start), text.symbols.end()}, text.alphabet};
    std::optional<Loop> later = find_main_loop(rest);
    if (!later) {
      start += rest.symbols.size() / 2 + 1;
      continue;
    }
    for (Index& anchor : later->anchors) anchor += Index(start);
    later->whole_iterations = false;
    start = later->end += start;
    if (!follows_start_up(text, *later, best)) continue;
    take_earlier_iterations(text, *later);
    best = std::move(later);
  }
  return best;
}

}  // namespace cudiff
