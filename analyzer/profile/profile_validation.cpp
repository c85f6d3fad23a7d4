#include <fmt/format.h>

#include <algorithm>

#include "analyzer/profile/profile_json.h"
#include "analyzer/util/error.h"

namespace cudiff {
namespace {

class Validator {
 public:
  explicit Validator(const Profile& profile) : profile_(profile) {}

  void run() const {
    require(!profile_.names.empty() && profile_.names[0].empty(), "the names do not start with an empty one");
    check(profile_.stacks);
    for (const Operation& operation : profile_.operations) check(operation);
    check(profile_.steps);
    check(profile_.round_trips.latency);
    for (const CollectiveGroup& group : profile_.collectives.groups) {
      check_name(group.kernel);
      require(group.count > 0 && group.ids.size() == group.durations.size(),
              "a collective's calls are incomplete");
    }
    require(profile_.collectives.steps_per_point > 0 && profile_.collectives.steps_per_point <= INT32_MAX,
            "a series of collectives has no length");
    for (const Paging& paging : profile_.paging) check_name(paging.kernel);
    for (const CopyBursts& bursts : profile_.bursts)
      require(bursts.copies > 0 && bursts.bursts > 0, "a burst has no copies");
  }

 private:
  static void require(bool holds, const char* fault) {
    if (!holds) throw Error(fault);
  }
  static void check_index(size_t index, size_t size, const char* what) {
    if (index >= size) throw Error(fmt::format("it refers to {} {} of {}", what, index, size));
  }
  void check_operation(Index index) const { check_index(index, profile_.operations.size(), "operation"); }
  void check_name(StringId name) const { check_index(name, profile_.names.size(), "name"); }

  void check_context(const ContextIds& located) const {
    for (const StringId name : {located.range, located.framework_operator, located.outer_operator})
      check_name(name);
    check_stack(located.stack);
  }

  void check_stack(StackId stack) const { check_index(stack, profile_.stacks.stacks.size(), "stack"); }

  static void check(const CallStacks& table) {
    require(!table.stacks.empty() && table.stacks.front() == CallStack{},
            "the stacks do not start with an empty one");
    for (size_t link = 0; link < table.links.size(); ++link) {
      if (table.links[link].caller != kNoIndex) check_index(table.links[link].caller, link, "caller");
      check_index(table.links[link].frame, table.frames.size(), "frame");
    }
    for (const CallStack& stack : table.stacks) {
      if (stack.innermost != kNoIndex) check_index(stack.innermost, table.links.size(), "frame");
    }
  }

  static void check(const Distribution& times) {
    const bool negative = std::min({times.count, times.total, times.min.value_or(0), times.max.value_or(0),
                                    times.median.value_or(0)}) < 0;
    require(!negative, "a count or a duration is negative");
    require(
        times.quantiles.empty() || (times.quantiles.size() == kQuantileLevels.size() &&
                                    times.quantiles.front() >= 0 && std::ranges::is_sorted(times.quantiles)),
        "a distribution's quantiles are out of order or incomplete");
  }

  void check(const Operation& operation) const {
    require(!operation.variants.empty(), "an operation has no variant");
    require(operation.shape.has_value() == (operation.kind == OperationKind::gemm), "a GEMM lacks its shape");
    require(operation.series.size() <= kMostSeriesPoints, "a series is too long");
    check(operation.steady);
    for (const SizePoint& point : operation.sizes)
      require(point.size >= 0 && point.count > 0 && point.time >= 0 && point.steps > 0,
              "a size never occurs");
    require(std::ranges::is_sorted(operation.sizes, {}, &SizePoint::size), "sizes are out of order");
    require(!operation.recurrence || operation.recurrence->error >= 0, "an error is negative");
    for (const Variant& variant : operation.variants) {
      check(variant.steady);
      check_name(variant.work.name);
      check_context(variant);
      for (const StackUse& use : variant.by_stack) check_stack(use.stack);
      for (const StackUse& use : variant.running_before) check_stack(use.stack);
      for (const IdleUse& use : variant.idle_before) check_stack(std::max(use.stack, use.holder));
      if (variant.problem != kNoIndex) check_index(variant.problem, profile_.problems.size(), "problem");
    }
  }

  void check(const LaunchGap& launch_gap) const {
    check_context(launch_gap);
    if (launch_gap.blocking_call != kNoIndex) check_operation(launch_gap.blocking_call);
  }

  void check(const Steps& steps) const {
    require(steps.steady_count > 0 && steps.count >= 0, "it has no steady step");
    require(steps.source == StepSource::tables || (!steps.series.empty() && !steps.kinds.empty()),
            "its steps are missing");
    check(steps.wall);
    check(steps.gpu_busy);
    if (steps.periodic) check(steps.periodic->usual_wall);
    const SizedSteps& sized = steps.sized;
    require(sized.walls.size() == sized.sizes.size() && sized.pauses.size() == sized.sizes.size(),
            "its sample of steps is incomplete");
    for (const Step& step : steps.series) {
      Nanoseconds length = 0;
      require(
          step.count > 0 && !__builtin_sub_overflow(step.time.end, step.time.start, &length) && length >= 0,
          "a step ends before it starts");
    }
    for (const StepKind& kind : steps.kinds) {
      for (const LaunchSite& site : kind.sites) {
        check(site);
        check_operation(site.operation);
        check_index(site.variant, profile_.operations[site.operation].variants.size(), "variant");
      }
    }
    for (const Transition& transition : steps.transitions) {
      check(transition);
      check_operation(transition.before);
      check_operation(transition.after);
      require(transition.count_per_step > 0, "a transition never happens");
    }
    if (steps.typical) check(*steps.typical);
    for (const ExampleStep& step : steps.atypical) check(step);
  }

  void check(const ExampleStep& step) const {
    for (const Lane& lane : step.lanes) {
      for (const TimelineEvent& event : lane.events)
        lane.indexes_names() ? check_name(event.id) : check_operation(event.id);
    }
  }

  const Profile& profile_;
};

}  // namespace

void validate(const Profile& profile) { Validator(profile).run(); }

}  // namespace cudiff
