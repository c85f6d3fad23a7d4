#include "analyzer/profile/step_meaning.h"

#include <algorithm>
#include <cmath>

#include "analyzer/model/thresholds.h"
#include "analyzer/names/name_text.h"
#include "analyzer/util/both.h"

namespace cudiff {
namespace {

/// The rarest operation whose kernel's name has one of `words` and none of `unless`, or null.
const Operation* rarest_named(const Profile& profile, std::initializer_list<std::string_view> words,
                              std::initializer_list<std::string_view> unless = {}) {
  const Operation* rarest = nullptr;
  for (const Operation& operation : profile.operations) {
    if (!is_compute(operation.kind) || !operation.is_compared() ||
        (rarest && rarest->count_per_step <= operation.count_per_step))
      continue;
    const std::string name = name_text::lower(profile.name_of(operation.variants.front()));
    if (name_text::has_any(name, words) && !name_text::has_any(name, unless)) rarest = &operation;
  }
  return rarest;
}

const Operation* optimizer_of(const Profile& profile) {
  // torch.compile copies a graph's inputs with the kernel template that optimizers use.
  return rarest_named(profile, {"multi_tensor_apply", "adam", "sgd"}, {"::copy<", "copyfunctor"});
}

bool runs_once(const Operation& operation) {
  return !Both<double>{1, operation.count_per_step}.differ_by(threshold::kNoticeably);
}

/// The costliest kernel that runs once per step, else any GPU work that does.
const Operation* anchor_of(const Profile& profile) {
  const Operation* anchor = nullptr;
  for (const Operation& operation : profile.operations) {
    if (!operation.on_gpu() || !runs_once(operation)) continue;
    if (operation.kind == OperationKind::kernel) return &operation;
    if (!anchor) anchor = &operation;
  }
  return anchor;
}

}  // namespace

bool trains(const Profile& profile) {
  return optimizer_of(profile) || rarest_named(profile, {"backward", "wgrad", "bwd"}) ||
         std::ranges::any_of(profile.stacks.stacks,
                             [](const CallStack& stack) { return !stack.backward_node.empty(); });
}

Note describe_step(const Profile& profile) {
  const Steps& steps = profile.steps;
  if (!steps.has_loop()) return Note(Topic::step_is_run);
  if (steps.source == StepSource::marks && steps.weight == 1)
    return Note(Topic::step_is_marked).with("name", steps.marker);
  const Operation* optimizer = optimizer_of(profile);
  const Operation* sampler =
      trains(profile) ? nullptr : rarest_named(profile, {"argmax", "multinomial", "sampl"});
  const bool is_token = sampler && runs_once(*sampler) &&
                        rarest_named(profile, {"attention", "attn", "fmha", "flash", "sdpa", "softmax"});
  const Operation* anchor = is_token ? sampler : anchor_of(profile);
  const Recurrence updates = optimizer ? optimizer->recurrence.value_or(Recurrence{}) : Recurrence{};
  const double per_update = updates.occasions >= 3 && !updates.random
                                ? steps.recorded_steady_count() / double(updates.occasions)
                                : 0;
  Note note(is_token            ? Topic::step_is_token
            : per_update >= 1.5 ? Topic::step_is_micro_batch
            : optimizer && optimizer->count_per_step >= 1 && updates.occasions == 0
                ? Topic::step_is_update
                : Topic::step_is_iteration);
  if (anchor) note.set("name", anchor->label);
  if (per_update >= 1.5) note.set("count", std::round(per_update));
  return note;
}

bool knows_recurrence(const Profile& run) { return run.operations.front().recurrence.has_value(); }

double time_set_aside(const Steps& steps) {
  double time = 0;
  double pending = 0;  // It counts once a steady step follows.
  for (const Step& step : steps.series) {
    if (step.role == StepRole::outlier) pending += double(step.time.duration());
    if (step.role == StepRole::steady) time += std::exchange(pending, 0);
  }
  return time / double(steps.steady_count);
}

StepCoverage coverage_of(const Profile& profile) {
  double compared = 0;
  double all = 0;
  for (const Operation& operation : profile.operations) {
    if (!operation.on_gpu()) continue;
    if (operation.is_compared()) compared += double(operation.steady.total);
    for (const Variant& variant : operation.variants) all += double(variant.file_total);
  }
  StepCoverage coverage{.gpu = all > 0 ? compared / all : 1};
  if (profile.breakdowns.empty()) return coverage;
  double steady = 0;
  auto span = double(profile.startup.recorded.value_or(0));
  for (const Step& step : profile.steps.series) {
    if (step.role == StepRole::steady) steady += double(step.time.duration());
    if (steady > 0) span += double(step.time.duration());
  }
  if (span > 0) coverage.wall = steady / span;
  return coverage;
}

}  // namespace cudiff
