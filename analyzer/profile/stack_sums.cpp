#include "analyzer/profile/stack_sums.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace cudiff {
namespace {

Nanoseconds shared_time(Interval one, Interval other) {
  return std::max<Nanoseconds>(0, std::min(one.end, other.end) - std::max(one.start, other.start));
}

/// Gives the idle time of the busiest GPU to what the host was doing.
///
/// Most pauses between two CUDA calls are shorter than the sampling period. So all pauses between the same
/// two call sites are pooled, and their idle time is split as the samples that fell in any of them.
class IdleAttribution {
 public:
  IdleAttribution(const Slice& slice, StackSums& sums)
      : slice_(slice),
        idle_(sums.idle),
        trace_(slice.trace),
        previous_(trace_.api.size()),
        samples_(trace_.threads.size()) {
    std::vector<Index> latest(trace_.threads.size(), kNoIndex);
    for (Index call = 0; call < trace_.api.size(); ++call) {
      previous_[call] = latest[trace_.api.thread[call]];
      if (slice.calls.is_outermost(call)) latest[trace_.api.thread[call]] = call;
    }
    for (const HostSample& sample : trace_.host_samples) {
      samples_[sample.thread].push_back(&sample);
      if (main_thread_ == kNoIndex && trace_.host_activities[sample.activity].stack != 0)
        main_thread_ = sample.thread;
    }
  }

  void run() {
    const GpuEvents& gpu = trace_.gpu;
    const std::vector<PlannedStep>& steps = slice_.plan.steps;
    const int device = busiest_device();
    Nanoseconds busy_until = steps.front().wall.start;
    Index latest_call = kNoIndex;
    auto first_step = steps.begin();
    for (Index row = 0; row < gpu.size(); ++row) {
      if (trace_.streams[gpu.stream[row]].device != device) continue;
      const Interval gap{busy_until, gpu.start[row]};
      while (first_step != steps.end() && first_step->wall.end <= gap.start) ++first_step;
      for (auto step = first_step; step != steps.end() && step->wall.start < gap.end; ++step) {
        if (step->role != StepRole::steady || gpu.call[row] == kNoIndex) continue;
        const Interval idle{std::max(gap.start, step->wall.start), std::min(gap.end, step->wall.end)};
        if (idle.duration() > 0) add_gap(idle, row, latest_call);
      }
      busy_until = std::max(busy_until, gpu.end(row));
      if (gpu.call[row] != kNoIndex) latest_call = gpu.call[row];
    }
    for (auto& [sites, pool] : pools_) {
      drop_torn_samples(pool);
      share_out(pool, std::get<2>(sites));
    }
  }

 private:
  struct Pool {
    std::map<Index, IdleSum> idle;  ///< By bucket.
    std::map<Index, IdleSum> seen;  ///< By activity.
  };

  int busiest_device() const {
    std::map<int, double> times;
    for (const Catalog::Bucket& bucket : slice_.catalog.buckets()) {
      if (bucket.work != kNoIndex) times[bucket.device] += double(bucket.total);
    }
    return std::ranges::max_element(times, {}, &std::pair<const int, double>::second)->first;
  }

  /// `row` is the event that ended the gap, and `earlier_launch` the call of the one before it.
  void add_gap(Interval idle, Index row, Index earlier_launch) {
    const ApiCalls& api = trace_.api;
    const Index bucket = slice_.catalog.bucket_of_row(row);
    const auto add = [&](IdleSource source, StackId stack, Interval time) {
      if (const Nanoseconds length = shared_time(time, idle); length > 0)
        idle_[bucket][{source, stack}].add(double(length), idle);
    };
    Index call = trace_.gpu.call[row];
    if (!slice_.calls.is_outermost(call)) call = previous_[call];
    add(IdleSource::in_call, trace_.stack_of_event(row), {api.start[call], idle.end});

    for (; call != kNoIndex && api.start[call] > idle.start; call = previous_[call]) {
      const Index before = previous_[call];
      const Interval pause{before == kNoIndex ? idle.start : api.end(before), api.start[call]};
      if (before != kNoIndex) {
        add(IdleSource::in_call, trace_.stack_of_call(before),
            {api.start[before], std::min(pause.start, pause.end)});
      }
      const Nanoseconds length = shared_time(pause, idle);
      if (length == 0 || pause.duration() < kShortestSampledPause) {
        add(IdleSource::before_call, trace_.stack_of_call(call), pause);
        continue;
      }
      Pool& pool = pools_[{slice_.catalog.identity_of_row(row), trace_.stack_of_call(before),
                           trace_.stack_of_call(call)}];
      pool.idle[bucket].add(double(length), idle);
      // A thread that waits for work, as autograd's does, says nothing; the one that will hand it over does.
      const Index other = earlier_launch == kNoIndex ? kNoIndex : api.thread[earlier_launch];
      for (const Index thread : {api.thread[call], other, main_thread_}) {
        const bool is_alone = thread == other && other == api.thread[call] && main_thread_ == kNoIndex;
        if (thread != kNoIndex && add_samples(pool, thread, pause, idle, is_alone)) break;
      }
    }
  }

  /// Says whether the thread had any.
  bool add_samples(Pool& pool, Index thread, Interval pause, Interval idle, bool counts_waiting) const {
    const Nanoseconds period = trace_.host_sample_period;
    const Interval wanted{std::max(pause.start, idle.start), std::min(pause.end, idle.end)};
    const std::vector<const HostSample*>& samples = samples_[thread];
    bool found = false;
    for (auto each = std::ranges::partition_point(
             samples, [&](const HostSample* sample) { return sample->time.end <= wanted.start; });
         each != samples.end() && (*each)->time.start < wanted.end; ++each) {
      const Interval time = (*each)->time;
      const HostActivity& activity = trace_.host_activities[(*each)->activity];
      // One that began before the pause may just have been left open until the next look.
      const bool is_stale = time.start < pause.start && time.end <= pause.start + 2 * period;
      if (is_stale || (activity.stack == 0 && activity.state == HostState::blocked && !counts_waiting))
        continue;
      const Nanoseconds weight = std::max(shared_time(time, wanted), time.start >= wanted.start ? period : 0);
      pool.seen[(*each)->activity].add(double(weight), idle);
      found = true;
    }
    return found;
  }

  /// A running thread's frames change under the sampler, which then gets only the innermost.
  void drop_torn_samples(Pool& pool) const {
    const auto is_whole = [&](const auto& seen) {
      return trace_.stacks.location_of(trace_.host_activities[seen.first].stack) != nullptr;
    };
    if (std::ranges::none_of(pool.seen, is_whole)) return;
    std::erase_if(pool.seen, [&](const auto& seen) {
      return trace_.host_activities[seen.first].state == HostState::running && !is_whole(seen);
    });
  }

  void share_out(const Pool& pool, StackId next_call) {
    double idle = 0;
    double seen = 0;
    for (const auto& [bucket, sum] : pool.idle) idle += sum.total;
    for (const auto& [activity, sum] : pool.seen) seen += sum.total;
    // Samples stand for all of the pool's time only if they are about as many as that time should get.
    constexpr double kMostStretch = 3;
    const double known = trace_.host_sample_period > 0 && seen * kMostStretch >= idle ? 1 : seen / idle;
    for (const auto& [bucket, sum] : pool.idle) {
      if (known < 1)
        idle_[bucket][{IdleSource::before_call, next_call}].add((1 - known) * sum.total, sum.longest);
      for (const auto& [activity, samples] : pool.seen) {
        idle_[bucket][{IdleSource::sampled, activity}].add(
            std::min(known, 1.0) * sum.total * samples.total / std::max(seen, 1.0), samples.longest);
      }
    }
  }

  const Slice& slice_;
  decltype(StackSums::idle)& idle_;
  const Trace& trace_;
  std::vector<Index> previous_;  ///< The last outermost call before each on its thread, or kNoIndex.
  std::vector<std::vector<const HostSample*>> samples_;  ///< By thread.
  Index main_thread_ = kNoIndex;                         ///< The first that was sampled with a stack.
  /// By the operation that ends the gap, and the stacks of the calls before and after the pause.
  std::map<std::tuple<Index, StackId, StackId>, Pool> pools_;
};

void add_use(std::vector<StackUse>& uses, StackId stack, Nanoseconds duration) {
  auto use = std::ranges::lower_bound(uses, stack, {}, &StackUse::stack);
  if (use == uses.end() || use->stack != stack) use = uses.insert(use, {stack});
  ++use->count;
  use->total = saturating_sum(use->total, duration);
}

/// Gives each sample of a running thread to the launch that follows it.
void sum_running(const Slice& slice, StackSums& sums) {
  constexpr Nanoseconds kShortestPause = 1'000'000;
  const Trace& trace = slice.trace;
  const std::vector<PlannedStep>& steps = slice.plan.steps;
  for (const HostSample& sample : trace.host_samples) {
    const HostActivity& activity = trace.host_activities[sample.activity];
    if (activity.state != HostState::running || activity.stack == 0) continue;
    const Index next = slice.launches.first_from(sample.time.start + sample.time.duration() / 2);
    const auto step =
        std::ranges::partition_point(steps, [&](const PlannedStep& each) { return each.end <= next; });
    if (next == 0 || step == steps.end() || next < step->first || step->role != StepRole::steady) continue;
    const Interval pause{slice.launches.time(next - 1), slice.launches.time(next)};
    if (pause.duration() >= kShortestPause) {
      add_use(sums.running[slice.catalog.bucket_of_row(slice.launches.row(next))], activity.stack,
              shared_time(pause, sample.time));
    }
  }
}

void sum_uses(const Slice& slice, StackSums& sums) {
  const Trace& trace = slice.trace;
  for (const PlannedStep& step : slice.plan.steps) {
    if (step.role != StepRole::steady) continue;
    for (Index position = step.first; position < step.end; ++position) {
      const Index row = slice.launches.row(position);
      add_use(sums.uses[slice.catalog.bucket_of_row(row)], trace.stack_of_event(row),
              trace.gpu.duration[row]);
    }
    for (Index call = slice.calls.first_from(step.host.start);
         call < trace.api.size() && trace.api.start[call] < step.host.end; ++call) {
      // A launch's stack is kept with what it launched.
      if (slice.calls.is_outermost(call) && slice.calls.class_of(call) != CallClass::launch)
        add_use(sums.uses[slice.catalog.bucket_of_call(call)], trace.stack_of_call(call),
                trace.api.duration[call]);
    }
  }
}

}  // namespace

StackSums sum_stacks(const Slice& slice) {
  StackSums sums;
  if (slice.trace.stacks.stacks.size() == 1 || slice.trace.gpu.size() == 0 || slice.plan.steps.empty())
    return sums;
  sums.uses.resize(slice.catalog.buckets().size());
  sums.idle.resize(sums.uses.size());
  sums.running.resize(sums.uses.size());
  sum_uses(slice, sums);
  sum_running(slice, sums);
  if (slice.trace.coverage.timeline) IdleAttribution(slice, sums).run();
  return sums;
}

}  // namespace cudiff
