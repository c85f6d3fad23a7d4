#pragma once

#include <span>
#include <string>

#include "analyzer/model/profile.h"
#include "analyzer/util/both.h"

namespace cudiff::analysis {

/// What was taken out to compare the sides at the same mix of work. Times are nanoseconds per step, and
/// means over the runs.
struct Mix {
  bool varies = false;         ///< The job's steps differ at random, in counts or sizes.
  bool beyond_chance = false;  ///< One side was asked for other work, and did not just draw it.
  Both<double> work;           ///< GPU time for the work that each side was given, over that for the base's.
  Both<double> waiting;        ///< For requests.
  Both<double> rare;           ///< GPU time of work that is too rare for all runs to hold.
  double rare_variance = 0;    ///< Of the difference in `rare`.
  std::string costliest_rare;  ///< An operation's label.
};

/// Whether any run has steps that differ in their work, or random pauses.
bool has_mix(const Profile& profile);

/// Whether a notable part of its GPU time is in work of random counts or sizes.
bool varies_at_random(const Profile& profile);

/// Weighs every run's operations and launch gaps to the counts and sizes of one base run, as far as the
/// differences come from what the job was asked to do. What remains is cost and structure.
Mix equalize_mix(const Both<std::vector<Profile*>>& runs);

}  // namespace cudiff::analysis
