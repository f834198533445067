name: plan-implement-review
description: A persona plans a change, Claude Code makes it in a worktree, and Codex reviews it there.
aggregation: concatenate
inputs: [goal]
steps:
  - name: plan
    role: planner
    task: |
      Plan this change to the project: {{goal}}

      Read the code that it touches. List the files to change and what changes in each, the tests to add,
      and what could break. Prefer the smallest change that does the whole job.
  - name: implement
    executor: claude-code
    access: workspace-write
    contextFrom: [plan]
    task: |
      Make this change, with tests: {{goal}}

      Follow the plan from the earlier step, and depart from it where the code shows it to be wrong.
      End by saying what you changed and where you departed from the plan.
  - name: review
    executor: codex
    contextFrom: [plan, implement]
    task: |
      Review the uncommitted changes in this folder, new files included. They are meant to do this: {{goal}}

      Judge the code, not its author's account of it. List the defects, the worst first, each with its file and line.
      End by saying whether the change is fit to apply.
