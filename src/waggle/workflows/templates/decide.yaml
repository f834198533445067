name: decide
description: Gathers the facts on a proposal, argues for it and against it, and recommends.
aggregation: last
inputs: [proposal]
steps:
  - name: facts
    task: |
      Research what in this project bears on this proposal: {{proposal}}
      Report only facts, each with the file or the note that it comes from, and say what you could not find out.
  - name: for
    contextFrom: [facts]
    task: "Analyse the facts, and make the strongest honest case for this proposal: {{proposal}}"
  - name: against
    contextFrom: [facts]
    task: "Analyse the facts, and make the strongest honest case against this proposal: {{proposal}}"
  - name: recommendation
    contextFrom: [facts, for, against]
    task: |
      Weigh the two cases, and write a one-page recommendation on this proposal: {{proposal}}
      Give the decision first, then the reasons, what it costs, and what would change your mind.
