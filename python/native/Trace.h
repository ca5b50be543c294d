// Delays the launches of a pipeline until something could see their effects.

#ifndef SAREK_PYTHON_TRACE_H
#define SAREK_PYTHON_TRACE_H

#include "Call.h"

namespace sarek::python {

struct Vector;

// These need the GIL, and come before the caller's ActiveScope.

/// Whether a pipeline has taken the launch. If not, all that must precede it
/// has started.
bool holdBack(const Launch &launch, Arguments bound);
/// Starts what the caller's pipeline holds, if it is in one.
void runHeldLaunches();
/// Starts what any pipeline holds, in any thread, that must precede this use.
void runHeldLaunches(const Vector &vector, bool writes);
/// Tells the caller's pipeline that its function has got hold of memory which
/// one of its arguments may share.
void exposeArguments();
/// In the child of a fork, where other threads' pipelines never go on.
void forgetOtherTraces();

} // namespace sarek::python

#endif // SAREK_PYTHON_TRACE_H
