title: Urban Thresholds
author: the Urban Thresholds contributors
copyright: "2026–2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off"  # papermill has run them
  stderr_output: remove
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
sphinx:  # the extensions are listed in lib/run/book/compiler.py
  config:
    html_context: {default_mode: auto}
    html_use_index: false
    numfig: false  # the notebooks number their exhibits
    html_domain_indices: false
    templates_path: [_templates]
    html_extra_path: [_search]  # every page would load them from _static
    html_additional_pages: {search: search.html}
    autodoc_typehints: none  # they would link to other libraries' manuals, which needs a network
    default_role: code
    napoleon_use_param: false  # or arguments that share a description would each repeat it
    napoleon_custom_sections: [[Attributes, params_style], [Columns, params_style]]
    html_title: Urban Thresholds
    html_copy_source: false
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    exclude_patterns: [_build, brief]
    html_theme_options:
      use_download_button: false
      use_fullscreen_button: false
      navbar_persistent: []  # the sidebar has the search box
