; Every type, constant and instruction that hone reads.
%Pair = type { i32, <2 x float> }
%Packed = type <{ i8, double }>
%Hidden = type opaque

@text = private unnamed_addr constant [3 x i8] c"hi\00"
@bytes = internal constant [3 x i8] c"a\00b"
@halves = internal constant [2 x half] [half 1.0, half undef]
@wide = internal constant [2 x i64] [i64 -9223372036854775808, i64 4294967296]
@pair = internal global %Pair { i32 -1, <2 x float> <float -0.0, float 0x7FF8000000000000> }, align 8
@packed = internal global %Packed zeroinitializer
@hidden = external global %Hidden
@shared = addrspace(3) global [4 x i32] undef
@other = external addrspace(6) global i32
@constructors = appending global [1 x { i32, void ()* }] [{ i32, void ()* } { i32 1, void ()* @"\01?odd name" }]

declare void @variadic(i32, ...)

define internal void @"\01?odd name"() {
  unreachable
}

define void @constant_lanes(i16* %number, <2 x i16>* %two) {
  store i16 extractelement (<2 x i16> bitcast (i32 ptrtoint (%Pair* @pair to i32) to <2 x i16>), i64 1), i16* %number
  store i16 extractelement (<2 x i16> <i16 1, i16 2>, i32 ptrtoint (%Pair* @pair to i32)), i16* %number
  store <2 x i16> insertelement (<2 x i16> <i16 1, i16 2>, i16 3, i32 ptrtoint (%Pair* @pair to i32)), <2 x i16>* %two
  ret void
}

define float @numbers(i32 %i, float %f, i64 %l, i1 %b, <1 x i16> %one) {
  %1 = add nuw nsw i32 %i, 1
  %2 = sub i32 %1, %i
  %3 = mul nsw i32 %2, -3
  %4 = udiv exact i32 %3, %i
  %5 = sdiv i32 %4, %i
  %6 = urem i32 %5, %i
  %7 = srem i32 %6, %i
  %8 = shl i32 %7, %i
  %9 = lshr i32 %8, %i
  %10 = ashr exact i32 %9, %i
  %11 = and i32 %10, %i
  %12 = or i32 %11, ptrtoint (%Pair* @pair to i32)
  %13 = xor i1 %b, true
  %14 = fadd fast float %f, 1.0
  %15 = fsub nnan float %14, %f
  %16 = fmul float %15, %f
  %17 = fdiv float %16, %f
  %18 = frem float %17, %f
  %19 = trunc i32 %i to i1
  %20 = zext i1 %b to i33
  %21 = sext <1 x i16> %one to <1 x i64>
  %22 = fptoui float %f to i32
  %23 = fptosi float %f to i8
  %24 = uitofp i1 %b to half
  %25 = sitofp i64 %l to double
  %26 = fptrunc float %f to half
  %27 = fpext float %f to double
  %28 = bitcast i64 %l to <2 x float>
  %29 = inttoptr i32 %i to i8*
  %30 = icmp eq i8* %29, null
  %31 = icmp sle <1 x i16> %one, zeroinitializer
  %32 = fcmp false float %f, %f
  %33 = fcmp fast ueq float %f, %f
  %34 = fcmp uno float %f, %f
  %35 = fcmp true float %f, %f
  %36 = select i1 %b, float %f, float %18
  ret float %36
}

define void @composites(<4 x float> %v, i32 %i, %Pair %p) {
  %1 = extractelement <4 x float> %v, i64 3
  %2 = extractelement <4 x float> %v, i32 %i
  %3 = extractelement <4 x float> %v, i8 1
  %4 = insertelement <4 x float> %v, float %1, i32 0
  %5 = insertelement <4 x float> undef, float %2, i32 %i
  %6 = shufflevector <4 x float> %4, <4 x float> %5, <2 x i32> <i32 7, i32 undef>
  %7 = shufflevector <4 x float> %4, <4 x float> undef, <9 x i32> zeroinitializer
  %8 = insertvalue %Pair %p, <2 x float> %6, 1
  %9 = extractvalue %Pair %8, 0
  call void (i32, ...) @variadic(i32 %9, <9 x float> %7, i1 false)
  ret void
}

define void @memory(i32 %i) {
entry:
  %first = alloca %Pair, align 16
  %lane = getelementptr inbounds %Pair, %Pair* %first, i64 0, i32 1, i32 %i
  %late = alloca float, align 4
  %many = alloca float, i32 %i, align 4
  %next = getelementptr float, float* %many, i32 %i
  store volatile float 2.0, float* %lane, align 4
  br label %rest
rest:
  %later = alloca i32, align 4
  %word = getelementptr [4 x i32], [4 x i32] addrspace(3)* @shared, i32 0, i32 %i
  %flat = addrspacecast i32 addrspace(3)* %word to i32*
  %0 = load i32, i32 addrspace(3)* getelementptr inbounds ([4 x i32], [4 x i32] addrspace(3)* @shared, i32 0, i32 2), align 4
  %1 = load float, float* bitcast (%Pair* @pair to float*), align 4, !dx.precise !1
  %2 = load atomic i32, i32* %flat seq_cst, align 4
  store atomic i32 %2, i32* %later release, align 4
  %3 = atomicrmw umax i32 addrspace(3)* %word, i32 %0 seq_cst
  %4 = cmpxchg i32 addrspace(3)* %word, i32 %3, i32 %i seq_cst seq_cst
  fence acquire
  ret void
}

define i32 @branches(i64 %l, i1 %b) {
entry:
  switch i64 %l, label %left [ i64 -1, label %join
                               i64 4294967296, label %join
                               i64 0, label %right ]
join:
  %merged = phi i32 [ 1, %entry ], [ %early, %right ], [ 3, %never ], [ 1, %entry ]
  ret i32 %merged
user:
  %twice = add i32 %early, %early
  br label %left
left:
  br label %right
right:
  %early = zext i1 %b to i32
  br i1 %b, label %user, label %join
never:
  br label %join
}

!dx.shaderModel = !{!0}
!others = !{!1, !2}
!0 = !{!"lib", i32 6, i32 9}
!1 = !{i32 1}
!2 = distinct !{!2, null, !"a\00b", void (i32)* @memory}
