# cmake -DINPUT=file -DOUTPUT=source -DNAME=Symbol -P Embed.cmake
# Writes C++ that defines adpass::Symbol as the bytes of a file and a null, and adpass::SymbolSize.

file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE "${OUTPUT}" "#include <stddef.h>
namespace adpass {
extern const unsigned char ${NAME}[];
extern const size_t ${NAME}Size;
alignas(8) const unsigned char ${NAME}[] = {${bytes}0};
const size_t ${NAME}Size = sizeof ${NAME} - 1;
}
")
