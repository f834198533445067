name: review
description: Three reviews of one change, for bugs, security and tests, side by side and then merged.
aggregation: synthesize
inputs:
  change: the uncommitted changes or, if there are none, the latest commit
steps:
  - name: bugs
    task: |
      Review {{change}} for bugs: wrong logic, edge cases, error handling, races, and callers that now break.
      Give each finding its file, its line and an input that shows it. Say so if you find none.
  - name: security
    task: |
      Review {{change}} for security: unchecked input, missing authorisation, exposed data and unsafe defaults.
      Give each finding its file, its line and what an attacker would gain. Say so if you find none.
  - name: tests
    task: |
      Review the tests of {{change}}: behaviour that no test covers, and tests that could not fail.
      Name the few tests that are most worth adding.
