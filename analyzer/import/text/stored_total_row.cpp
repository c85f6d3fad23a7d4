#include "analyzer/import/text/stored_total_row.h"

#include <algorithm>

#include "analyzer/import/text/capture.h"
#include "analyzer/import/text/layout.h"

namespace cudiff {

void drop_stored_total_row(Profile& profile) {
  Totals& totals = profile.totals;
  if (profile.steps.source != StepSource::tables || !totals.kernel_count || !totals.kernel_total_ns) return;
  const auto row = std::ranges::find_if(profile.operations, [&](const Operation& operation) {
    const Distribution& own = operation.steady;
    return operation.kind == OperationKind::kernel &&
           equals_sum(own, double(*totals.kernel_count - own.count),
                      double(*totals.kernel_total_ns - own.total)) &&
           is_total_label(profile.name_of(operation.variants.front()));
  });
  if (row == profile.operations.end()) return;
  *totals.kernel_count -= row->steady.count;
  *totals.kernel_total_ns -= row->steady.total;
  profile.operations.erase(row);
  profile.losses.warnings.emplace_back(kTotalRowWarning);
}

}  // namespace cudiff
