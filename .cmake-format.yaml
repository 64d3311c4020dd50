format:
  line_width: 100
  max_pargs_hwrap: 12
  max_subgroups_hwrap: 6
  max_lines_hwrap: 4
markup:
  enable_markup: false
parse:
  additional_commands:
    forge_parallel_tune:
      kwargs: {TARGET: 1, NAME: 1, SOURCE: 1, PARAMETERS: '+', SIZES: '+', BYTES_PER_ITEM: 1, MEMORY_THRESHOLD: 1}
