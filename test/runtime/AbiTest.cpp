// Types, signatures and the formats of prints.

#include "Support.h"
#include "sarek-abi/Log.h"

#include <bit>
#include <cfenv>
#include <cmath>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace sarek::test {

TEST(Types, KeepTheirSpelling) {
  for (const char *text :
       {"bool", "u64", "bf16", "c64", "c128", "[4][2]f32", "(i32,f64)",
        "{x:i8}", R"(Point{x:f32,"odd \"name\\":u8})",
        "Shape<circle:(f32,f32),empty>", "f32{f32:f32}"})
    EXPECT_STREQ(sarekTypeText(getType(text)), text);
  EXPECT_EQ(getType(R"( P { "x" : [ 2 ] i8 } )"), getType("P{x:[2]i8}"));
}

TEST(Floats, RoundToNearestInAnyMode) {
  struct Case {
    const char *type;
    double value;
    uint64_t bits;
  };
  for (int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    for (Case one : {Case{"bf16", 1.0001, 0x3F80}, Case{"f16", 1.9999, 0x4000},
                     Case{"f16", 0x1p-25, 0}, Case{"f16", -0x3p-25, 0x8002},
                     Case{"f16", 65520, 0x7C00}, Case{"f32", 0.1, 0x3DCCCCCD}})
      EXPECT_EQ(getAbiType(one.type)->number->format.encode(one.value),
                one.bits)
          << one.type << ' ' << one.value << " in mode " << mode;
  }
}

#ifdef __x86_64__
TEST(Floats, KeepDenormalsInAThreadThatFlushesThem) {
  unsigned saved = _mm_getcsr();
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  double wide = getAbiType("f64")->number->format.decode(5);
  double narrow = getAbiType("f32")->number->format.decode(5);
  _mm_setcsr(saved);
  EXPECT_EQ(wide, 0x5p-1074);
  EXPECT_EQ(narrow, 0x5p-149);
}
#endif

TEST(Types, AreLaidOutAsInC) {
  struct Record {
    uint8_t a;
    double b;
    int16_t c[3];
  };
  const abi::Type *record = getAbiType("{a:u8,b:f64,c:[3]i16}");
  EXPECT_EQ(record->size, sizeof(Record));
  EXPECT_EQ(record->alignment, alignof(Record));
  EXPECT_EQ(record->members[1].offset, offsetof(Record, b));
  EXPECT_EQ(record->members[2].offset, offsetof(Record, c));
  EXPECT_EQ(sarekTypeSize(getType("(u8,c64)")), 12);
  EXPECT_EQ(sarekTypeSize(getType("(u8,c128)")), 24);
}

TEST(Types, PutAVariantsUnionAfterItsTag) {
  const abi::Type *wide = getAbiType("<a:u8,b:f64,c:[9]u8,none>");
  EXPECT_EQ(wide->members[0].offset, 8);
  EXPECT_EQ(wide->size, 24);
  EXPECT_EQ(getAbiType("<a:u8>")->size, 8);
  EXPECT_EQ(getAbiType("<yes,no>")->size, 4);
}

TEST(Types, RefuseBadSpellings) {
  auto refuses = [](const std::string &text, std::string_view part) {
    const SarekType *type = nullptr;
    return fails(sarekTypeParse(text.c_str(), &type), SAREK_ERROR_ARGUMENT,
                 part);
  };
  EXPECT_TRUE(refuses("float", "the scalar types are bool, i8"));
  EXPECT_TRUE(refuses("", "expected a type at the end"));
  EXPECT_TRUE(refuses("(i32 f32)", "expected ',' or ')' at 'f32)'"));
  EXPECT_TRUE(refuses("f32 x", "expected the end"));
  EXPECT_TRUE(refuses("{x}", "expected ':'"));
  EXPECT_TRUE(refuses("{\"x", "expected '\"'"));
  EXPECT_TRUE(refuses("{x:i8,x:i8}", "two members named 'x'"));
  EXPECT_TRUE(refuses("[-1]i8", "the length of an array"));
  EXPECT_TRUE(refuses("[1000000000][1000000000]i8", "more than"));
  EXPECT_TRUE(refuses(std::string(100000, '('), "nested more than"));
}

TEST(Types, AcceptByStructure) {
  auto accepts = [](const char *wanted, const char *given) {
    return abi::accepts(getAbiType(wanted), getAbiType(given));
  };
  EXPECT_TRUE(accepts("i32", "u32"));
  EXPECT_TRUE(accepts("A{x:[2]i8}", "B{x:[2]u8}"));
  EXPECT_FALSE(accepts("u32", "i32"));
  EXPECT_FALSE(accepts("i32", "u64"));
  EXPECT_FALSE(accepts("{x:i8}", "{y:i8}"));
  EXPECT_FALSE(accepts("[2]i8", "[3]i8"));
  EXPECT_FALSE(accepts("<a:i8>", "<a>"));
  EXPECT_TRUE(abi::accepts(abi::getScalarType("f32"), getAbiType("f32")));
}

TEST(Signatures, SurviveJson) {
  abi::Signature written{
      .name = "a kernel",
      .entry = "a_kernel",
      .parameters = {{getAbiType("f32"),
                      true,
                      {abi::kDynamic, 4},
                      {{-4, abi::kDynamic}},
                      false,
                      true},
                     {getAbiType("(i8,i32)")}},
      .slots = {{abi::SlotKind::Stride, 0, 1},
                {abi::SlotKind::Scalar, 1, 4, 4}},
      .block = {{8, 4, 2}},
      .splittable = true,
      .sharedBytes = 64,
      .scratchBytes = 128,
      .sites = {{abi::SiteKind::Print, "a.mlir:1:2", "\"%d\"\n"}}};
  std::string problem;
  auto read = abi::parseSignature(abi::toJson(written), problem);
  ASSERT_TRUE(read) << problem;
  EXPECT_EQ(abi::toJson(*read), abi::toJson(written));
  EXPECT_EQ(read->parameters[0].shape, written.parameters[0].shape);
  EXPECT_EQ(read->parameters[0].strides, written.parameters[0].strides);
  EXPECT_FALSE(read->parameters[1].isBuffer);
  EXPECT_EQ(read->block, written.block);
  EXPECT_EQ(read->sites[0].text, written.sites[0].text);
}

// A reader of version 1 would dispatch the user's grid.
TEST(Signatures, NeedVersion2ForAGridOfTheirOwn) {
  abi::Signature written{.name = "k", .entry = "k", .grid = {{10, 1, 1}}};
  EXPECT_EQ(abi::getVersion(written), 1U);
  written.dispatchGrid = {{2, 20, 1}};
  EXPECT_EQ(abi::getVersion(written), 2U);
  std::string problem;
  auto read = abi::parseSignature(abi::toJson(written), problem);
  ASSERT_TRUE(read) << problem;
  EXPECT_EQ(read->grid, written.grid);
  EXPECT_EQ(read->dispatchGrid, written.dispatchGrid);
}

TEST(Signatures, RefuseInconsistentJson) {
  auto getProblem = [](const std::string &rest) {
    std::string problem;
    abi::parseSignature(R"({"name":"k","entry":"k",)" + rest + "}", problem);
    return problem;
  };
  std::string scalar = R"("parameters":[{"type":"i32"}],)";
  for (const auto &[rest, part] : std::map<std::string, const char *>{
           {"", "is not JSON"},
           {R"("version":3)", "it has version 3"},
           {R"("block":[1,1])", "three sizes"},
           {R"("dispatch_grid":[2,1,1])", "'dispatch_grid' needs a 'grid'"},
           {R"("grid":[1,1,1],"dispatch_grid":[0,1,1])",
            "'dispatch_grid' takes integers from 1"},
           {R"("shared_bytes":-1)", "'shared_bytes' takes integers from 0"},
           {R"("slots":[3])", "expected an object"},
           {R"("slots":[{"kind":"odd"}])", "'odd' is not one of the kinds"},
           {R"("slots":[{"kind":"data"}])", "slot 0 names"},
           {R"("slots":[{"kind":"grid_base","detail":3}])", "slot 0 names"},
           {R"("slots":[{"kind":"computed"}])", "slot 0 names"},
           {R"("prologue":{"registers":[-1]})", "'registers' takes integers"},
           {R"("prologue":{"steps":[["add"]]})", "a step is a list"},
           {R"("prologue":{"steps":[["odd",8,8,0,0,0,0]]})", "not an operator"},
           {R"("prologue":{"steps":[["add",0,8,0,0,0,0]]})", "from 1 to 64"},
           {R"("prologue":{"registers":[0],"steps":[["add",8,8,0,0,1,0]]})",
            "names a register or step"},
           {R"("prologue":{"registers":[0],"steps":[["jump",1,1,2,0,0,0]]})",
            "names a register or step"},
           {R"("prologue":{"registers":[0],"inputs":[{"kind":"size"}]})",
            "takes an input that is not there"},
           {scalar + R"("slots":[{"kind":"scalar","bytes":8}])", "slot 0"},
           {scalar + R"("slots":[{"kind":"size"}])", "slot 0"},
           {R"("parameters":[{"type":"i8","shape":[1],"strides":[]}])",
            "as long as 'shape'"}})
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, getProblem(rest));
}

TEST(Prints, FollowC) {
  std::array<uint64_t, 6> values{static_cast<uint64_t>(-5),
                                 ~uint64_t{0},
                                 255,
                                 'A',
                                 std::bit_cast<uint64_t>(2.5),
                                 std::bit_cast<uint64_t>(-double{NAN})};
  std::string_view format = "%4d %u %#06x %c 100%%d %-6.2f|%g";
  EXPECT_EQ(abi::countPrintValues(format), values.size());
  EXPECT_EQ(abi::formatPrint(format, values),
            "  -5 18446744073709551615 0x00ff A 100%d 2.50  |nan");
}

TEST(Prints, LeaveUnknownConversionsAsText) {
  std::array<uint64_t, 1> values{7};
  EXPECT_EQ(abi::formatPrint("%s %n %*d %d %d %", values), "%s %n %*d 7 %d %");
}

} // namespace sarek::test
