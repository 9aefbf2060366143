name: A report from an AMD card
description: Tell us how Carmine does on your GPU, whether it works or not.
body:
  - type: textarea
    id: self-test
    attributes:
      label: The self-test's summary
      description: >-
        Run `carmine doctor --self-test`, which takes about a minute, and paste the block that it prints last.
        That block has versions and results, and no personal data.
    validations:
      required: true
  - type: textarea
    id: program
    attributes:
      label: The program
      description: >-
        If a program has failed or given a wrong result, say which it is, its version, the command that you ran,
        and what you expected.
  - type: textarea
    id: log
    attributes:
      label: Its messages
      description: >-
        Run it again with `CARMINE_LOG=info`, and paste what it prints. Read this first, since it may hold paths.
      render: text
