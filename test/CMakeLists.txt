# Writes build/test/lit.site.cfg.py, which tells lit.cfg.py where the tools are.

set(ADPASS_PLUGIN "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libADPass.so")
set(ADPASS_EMU "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/adpass-emu")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
