// Decides where in shared memory the factors of the tensor cores lie, and for
// how many trips of their loops.

#include "Tiles.h"
#include "sarek-abi/TensorMaps.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Tiles/Ahead.h"

#include <numeric>

namespace sarek::cuda {
using namespace tiles;

/// The registers of a multiprocessor, the most of one thread, and those that a
/// thread needs beside its sums.
static constexpr int64_t kRegisters = 64 << 10, kThreadRegisters = 255,
                         kOtherRegisters = 40;

/// What the factors leave for any other op that exchanges elements.
static constexpr int64_t kExchangeBytes = 16 << 10;

/// Four stages hide the latency of memory if other blocks help. A block that is
/// alone on its multiprocessor may need more.
static constexpr int64_t kUsualStages = 4, kMostStages = 8;

/// So many leave room for the tensor maps in the 4,096 bytes of parameters.
static constexpr int64_t kMaxArgumentsWithMaps = 200;

/// `wgmma` holds all its sums in registers at once. To mix signed and unsigned
/// factors, it would need a newer driver.
bool TileLowering::isByGroups(TileMatmulOp product) const {
  TileLayout layout = grid.getLayout(product.getType());
  return options.isHopper && grid.warps[0] % 4 == 0 &&
         product.getLhs().getType().getElement().isUnsignedInteger() ==
             product.getRhs().getType().getElement().isUnsignedInteger() &&
         product.getType().getRows() % 64 == 0 &&
         layout[0].countRegisters() * layout[1].countRegisters() +
                 kOtherRegisters <=
             std::min(kThreadRegisters, kRegisters / grid.countThreads());
}

/// The op beside `read` that is its product, or holds that.
static Operation *findUser(TileReadOp read) {
  return read->getBlock()->findAncestorOpInBlock(**read->user_begin());
}

void TileLowering::addFactor(OpOperand &use, int64_t stages,
                             bool loadsDirectly) {
  bool isRight = use.getOperandNumber() == 1;
  TileType type = getTileType(use.get());
  Factor factor{.elementBytes = getByteSize(type.getElement())};
  if (auto read = use.get().getDefiningOp<TileReadOp>();
      read && loadsDirectly && read->hasOneUse())
    factor.read = read;
  else if (!isRight && grid.warps[1] == 1 && factor.elementBytes == 2)
    return;
  // The tensor cores can transpose only numbers of 16 bits.
  factor.isTransposed =
      factor.elementBytes == 1
          ? isRight
          : factor.read && isColumnMajor(TileWindow::of(factor.read));
  factor.isAlongSum = factor.isTransposed == isRight;
  factor.rows = type.getSize(factor.isTransposed ? 1 : 0);
  factor.columns = type.getSize(factor.isTransposed ? 0 : 1);
  // A warp's columns of the sums start at a panel.
  int64_t together = isRight && !factor.isAlongSum
                         ? factor.columns / grid.warps[1]
                         : factor.columns;
  factor.span = std::gcd(together * factor.elementBytes, 128);
  Factor &added = factors[&use] = factor;

  scf::ForOp loop = factor.read ? findCountedLoop(factor.read) : scf::ForOp();
  if (stages < 2 || !loop || mayFollowWrite(factor.read))
    return;
  Operation *user = findUser(factor.read);
  auto ring =
      llvm::find_if(rings, [&](Ring &each) { return each.user == user; });
  added.ring = ring != rings.end() ? &*ring : &rings.emplace_back(loop, user);
  added.ring->factors.push_back(&added);
  added.start = std::exchange(added.ring->slotBytes,
                              added.ring->slotBytes + added.getBytes());
}

/// Takes the lowest bytes that are free from `first` to the end of `last`.
int64_t TileLowering::book(Operation *first, Operation *last, int64_t bytes) {
  Booking own{positions.at(first).first, positions.at(last).second, 0, bytes};
  llvm::sort(bookings, [](auto &x, auto &y) { return x.start < y.start; });
  for (const Booking &other : bookings)
    if (other.first <= own.last && own.first <= other.last &&
        other.start < own.end && own.start < other.end) {
      own.start = llvm::alignTo(other.end, kSwizzleBytes);
      own.end = own.start + bytes;
    }
  bookings.push_back(own);
  return own.start;
}

int64_t TileLowering::findFreeStart(Operation *op) const {
  int64_t start = 0, position = positions.lookup(op).first;
  for (const Booking &booking : bookings)
    if (booking.first <= position && position <= booking.last)
      start = std::max(start, booking.end);
  return llvm::alignTo(start, kArrayAlignment);
}

static std::optional<int64_t> findTrips(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (!trips)
    return std::nullopt;
  return trips->getLimitedValue(std::numeric_limits<int32_t>::max());
}

bool TileLowering::tryToPlace(int64_t stages, bool loadsDirectly,
                              int64_t limit) {
  factors.clear();
  rings.clear();
  bookings.clear();
  SmallVector<OpOperand *> uses;
  kernel.walk([&](TileMatmulOp product) {
    if (product->hasAttr(kTensorCoresAttribute))
      uses.append({&product.getLhsMutable(), &product.getRhsMutable()});
  });
  for (OpOperand *use : uses)
    addFactor(*use, stages, loadsDirectly);
  for (OpOperand *use : uses) {
    auto found = factors.find(use);
    if (found == factors.end() || found->second.ring)
      continue;
    Factor &factor = found->second;
    Operation *product = use->getOwner();
    factor.start = factor.read ? book(factor.read, findUser(factor.read),
                                      factor.getBytes())
                               : book(product, product, factor.getBytes());
  }
  for (Ring &ring : rings) {
    // A short loop loads all its trips at once, and never uses the last slot.
    int64_t slots =
        std::clamp<int64_t>(findTrips(ring.loop).value_or(stages), 1, stages);
    ring.stages = std::min(stages, slots + 1);
    int64_t bytes = slots * ring.slotBytes;
    ring.start = book(ring.loop, ring.loop, bytes + 16 * ring.stages);
    ring.barriers = ring.start + bytes;
  }
  scratchBytes = 0;
  for (const Booking &booking : bookings)
    scratchBytes = std::max(scratchBytes, booking.end);
  return scratchBytes <= limit && !containsOp(kernel, [&](Operation *op) {
           return mayExchange(op, grid) &&
                  findFreeStart(op) + kExchangeBytes > limit;
         });
}

/// Whether the host knows `value` before the launch.
static bool isKnownAtLaunch(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? isa<KernelOp>(argument.getOwner()->getParentOp())
                  : getConstant(value).has_value();
}

static bool mayHaveTensorMap(Factor *factor) {
  TileWindow window = TileWindow::of(factor->read);
  window = factor->isTransposed ? window.transposed() : window;
  return isZeroNumber(factor->read.getFill()) &&
         getConstant(window.strides[1]).value_or(1) == 1 &&
         getConstant(window.strides[0]).value_or(0) %
                 (16 / factor->elementBytes) ==
             0 &&
         llvm::all_of(std::array{window.buffer, window.sizes[0],
                                 window.sizes[1], window.strides[0]},
                      isKnownAtLaunch);
}

/// Whether nothing but the product itself touches its sums within the loop.
static bool keepsSums(TileMatmulOp product, scf::ForOp loop) {
  auto sums = dyn_cast<BlockArgument>(product.getTotal());
  return sums && sums.getOwner() == loop.getBody() && sums.hasOneUse() &&
         product->hasOneUse() &&
         loop.getTiedLoopYieldedValue(sums)->get() == product;
}

void TileLowering::placeFactors() {
  positions = findSpans(kernel);
  int64_t sums = 0;
  kernel.walk([&](TileMatmulOp product) {
    sums += product.getType().getRows() * product.getType().getColumns();
  });
  std::optional<std::array<int32_t, 3>> blocks =
      getSizes(kernel, kGridAttribute);
  bool isAlone = blocks && int64_t{(*blocks)[0]} * (*blocks)[1] <=
                               options.multiprocessors / (*blocks)[2];
  auto tryStages = [&](int64_t most, int64_t fewest, int64_t limit) {
    for (int64_t stages = most; stages >= fewest; --stages)
      if (tryToPlace(stages, /*loadsDirectly=*/true, limit))
        return true;
    return false;
  };
  // Of two blocks on a multiprocessor, one computes while the other starts or
  // ends. The card keeps 1 KiB for each.
  bool mayPair = wantedStages == 0 && !isAlone &&
                 sums + kOtherRegisters * grid.countThreads() <= kRegisters / 2;
  int64_t most = wantedStages != 0 ? wantedStages
                 : isAlone         ? kMostStages
                                   : kUsualStages;
  if (!(mayPair && tryStages(most, 3, scratchLimit / 2 - 1024)) &&
      !tryStages(most, 1, scratchLimit))
    tryToPlace(1, /*loadsDirectly=*/false, scratchLimit);

  int64_t maps = 0;
  for (Ring &ring : rings) {
    ring.usesTensorMaps =
        options.hasTensorMaps &&
        kernel.getNumArguments() <= kMaxArgumentsWithMaps &&
        llvm::all_of(ring.factors, mayHaveTensorMap) &&
        (maps += std::ssize(ring.factors)) <= abi::kMaxTensorMaps;
    auto product = dyn_cast<TileMatmulOp>(ring.user);
    ring.overlapsTrips = product && isByGroups(product) &&
                         ring.factors.size() == 2 && ring.stages > 2 &&
                         keepsSums(product, ring.loop);
  }
}

} // namespace sarek::cuda
