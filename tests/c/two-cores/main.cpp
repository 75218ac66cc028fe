#include "flow.h"

static Flow flow;

int main() {
  float log_prob;
  return flow_log_prob(&flow, 0, 0, &log_prob);
}
