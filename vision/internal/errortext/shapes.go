package errortext

// Parts of the shapes below.
const (
	// place is a file and a line. OCR puts spaces after dots and colons.
	place = `[\w./\\~:@+-]*\w\. ?[A-Za-z]\w{0,5}(?:: ?\d+|\(\d+(?:, ?\d+)?\))`
	// origin is a program's name, and what it was at: "bash: line 3: make: ".
	origin = `[a-z./-][\w./+-]*(?:\[\d+\]|\(\)|:\d+)? ?: (?:[^:]{1,80}: ){0,3}(?:\(\d+\) )?`
	// browserCode is what a browser prints at the foot of its error page.
	browserCode = `(?:ERR|DNS_PROBE|SSL_ERROR|SEC_ERROR)[_ ][A-Z_ ]{5,}$`
	// some is a count above zero. A lone 6, 8 or 9 is more often a dotted zero.
	some = `(?:[1-57]|[1-9]\d+)`
	// subject is a few words that name a thing.
	subject = `(?:"[^"]+" |[A-Z\d'][^\s,:;]* )(?:[^\s,:;]+ ){0,4}`
	// stop is the end of a clause.
	stop = `(?:$|[.!:;,](?: |$)| [-(]|\.\.\.)`

	cannot = `(?:can ?not|can't|could not|couldn't|unable to|failed to)`
	// complaint is how a program's complaint begins.
	complaint = `(?:` + cannot + ` \S|(?:error|failed|invalid|unknown|unrecogni[sz]ed|illegal|missing|undefined|unexpected|unterminated|unsupported|unmatched|malformed|bad) [^\s#/]|` +
		`no (?:such|module named|rule to|matches found|space left|route to)|not (?:an?|in|found|enough) |too (?:many|few) |(?:syntax|parse) error|division by|double free|command not found)`
	// systemError is the system's wording of why a call failed.
	systemError = `(?:no such (?:file|host|process|device)|permission denied|access (?:is )?denied|operation not permitted|` +
		`(?:command |file |directory )?not found|connection (?:refused|reset|timed out)|(?:is|not) a directory|directory not empty|file exists|` +
		`no space left|read-only file system|address already in use|broken pipe|too many open files|input/output error|i/o timeout|invalid argument|` +
		`network is unreachable|no route to host|name or service not known|device or resource busy|exec format error|unbound variable|bad substitution|` +
		`out of memory|cannot allocate memory|context deadline exceeded)`
	systemErrorZh = `(?:没有那个|[未没]找到|找不到|权限不[够足]|拒绝(?:连接|访问)|连接(?:被拒绝|超时$)|网络不可达|不允许的操作|不?是一?个?目录|文件已存在|目录非空|设备上没有空间|只读文件系统|地址已[在被]使用)`
)

// A diagnostic has a form that only programs write.
var diagnostic = anyOf(
	// Compilers and linters.
	`^(?:\w+: )?`+place+`: ?\d+: [\w"']\S* \S|^e: \S+:\d`,
	`(?i)^(?:\S+: )?`+place+`(?:: ?\d+)?(?::| -| :) ?(?:(?:\w+ )?error\b[^(.=]|`+complaint+`|attempt to |in ['"~])`,
	`^\d+:\d+ error \S`,
	`\b(?i:error) \w?[A-Z]{1,4}\d{3,5} ?:|^(?:ORA|PLS)-\d{5}: `,
	`^\[?(?:[E£]\d{2,4}|E):[ _]\pL`,
	`^(?:\S+: ?)+(?:\(\S+\): )?undefined reference to`,
	`^g?make(?:\[\d+\])?: \W{2,5} ?\pL|^\S+: \*{3,4} \pL`,
	`^CMake Error|^Module not found: |^Execution failed for |^npm (?:ERR!|error )|^ninja: build stopped|^CONFLICT \(|^! ?\[(?:remote )?rejected\]|^! (?:LaTeX Error|Undefined control)`,

	// A severity, and what is wrong.
	`^(?:`+origin+`|[A-Z]\w* )?(?:(?i:fatal|parse|syntax|runtime|internal) )?(?:[Ee]rror|ERROR|[Ff]atal|FATAL|panic)(?: ?[\[(](?:\S+|[A-Z_ ]+)[\])]| \d+)? ?[:!] (?:\S*[^\s.] \S|\p{Han}|[A-Z]{3}|\w+-\w+-)`,
	`^panic: \w|^==\d+== ?ERROR|^\(error\) [A-Z]{3}|^Active: failed|smashing detected \W+terminated`,
	`^(?:Error|ERROR|FATAL|FAILURE)(?: code)?[:!]? \(?\w*[1-9]\w*\)?(?:$|[ :])`,
	`^(?:[A-Z]\w+ [Ee]|E)rror (?:in|at|on|near|from|response from) .*:|^error during \w+:|^Err:\d+ |^[a-z]+ error: \w+ \S`,
	`^(?:\S+ ){0,4}\[(?:ERROR|FATAL|CRITICAL|error|crit|emerg)\]:? \S|^(?:ERROR|FATAL|CRITICAL)(?::\w+:| [-\[] ?\w| [A-Z][a-z]| [a-z.]+ [a-z]| in )`,
	`^(?:\S+ ){0,2}\S*\d\d:\d\d.{0,50}\b(?:ERROR|FATAL|CRITICAL)\b|^(?:time|ts|level)=.*\b(?:error|ERROR|fatal) .*msg=|^\{.*"level": ?"(?:error|fatal)"|^E\d{4} \d\d:`,

	// Exceptions and crashes.
	`^.?Traceback \(most recent|^stack traceback:|^goroutine \d+ \[running|^Exception in thread|^terminate called |^thread .* panicked at|^Kernel panic - |\b(?:CrashLoop|ImagePull)BackOff \d`,
	`^(?:(?:Uncaught|Unhandled|Caused by:|Unhandled exception\.) (?:\(in promise\) )?)?(?:[\w.$]+[.$]|[il])?[A-Z]\w*(?:Error|Exception)(?: \[[\w ]+\])?: (?:\S+ \S|['"\d\p{Han}])`,
	`^(?:Uncaught|Unhandled) \w*(?:Error|[Ee]xception|[Rr]ejection)|^(?:[a-z]+\.)+[A-Z]\w+Exception$|^AssertionError$|^(?:Exception|UnhandledPromiseRejection\w*): \w|^[A-Z]\w+Error at /|^\*\* \(\w+Error\)`,
	`^\S+:\d+: ?in .*\(\w+Error\)$|^at \S.*\(.*\w: ?\d+(?:: ?\d+)?\)$`,
	`^\S.* at \S+ line \d+(?:\.$|, near )`,
	`(?:^|: |\d )(?:[Ss]egmentation fault|[Bb]us error|Illegal instruction|Floating point exception)(?:$|: \d| \(| [./])|\(core dumped\)|^(?:Aborted|Killed)$|^Program received signal SIG[^IT]`,
	`(?:^|: )[Aa]ssertion (?:.* )?failed`+stop,
	`(?i)^(?:\S+ ){0,4}(?:exit status|exited with (?:exit )?(?:code|status)|(?:finished|failed|completed|terminated|exited)(?: \w+)? with (?:exit )?code):? [1-9]\d*\.?$`,

	// Tests and builds.
	`^(?:--- )?FAIL:? [^\s=]|^(?:FAILED|FAILURES?)(?:[:!]| \S*[^\pL\s,=])|^\[ ?FAIL(?:ED)? ?\]|(?:\.\.\.|---|::\S+|result:) ?\W?(?:FAILED|FAIL|ERROR)\b|^BUILD FAIL|^not ok \d|^(?:Result|Finished|Status): FAIL|^E assert `,
	`^(?:\S+ ){1,4}FAILED(?:[.!]?$|:| (?:in|at) \d)|^\d+\) (?:Failure|Error):|(?i)^(?:failing|failed) tests:`,
	`(?i)(?:^|[,;:(|=] ?|found |with |^tests )`+some+` (?:tests? |specs? |checks? |examples? )?(?:failed|failing|failures?|errors?)(?:\.?$|[,;)]|\. | \(| in \S*[\d.]| out of| generated| found| and \d| \d)`,
	`^[689] failed\b|(?:^|[,!-] )(?:Failures|Failed|Errors): `+some+`(?:\.?$|,| \w+:)|^(?:[#iℹ] )?fail `+some+`$`,

	// Shells and tools. A shell speaks only to complain, in whatever language.
	`^-?(?:bash|zsh|dash|sh): [^\s:]+: \S`,
	`^`+origin+`(?i:`+complaint+`)`,
	`^`+origin+`(?i).*(?:(?:failed|not found|denied|refused|timed out|does not exist)(?:\.?$|: | \()|is not a \w+ command|not found in |not (?:supported|allowed|permitted)|no such process|failure in )`,
	`^(?i:unknown|unrecogni[sz]ed|invalid|illegal|unsupported|undefined|no such)(?: [a-z]+){1,2}(?:: ?| )(?:["']\S+["']|--?\w\S*)\.?$`,
	`^curl: \(\d+\) |^[A-Z][a-z]+-[A-Z]\w+ ?: (?i:`+complaint+`)`,
	`^\w+ \S+: unknown command|^No manual entry for |^The connection to .* was refused`,
	`(?i)\S ?: (?:\[Errno \d+\] )?`+systemError+`(?: or \w+| on device| by peer)?(?:\.?$| \(|: )`,
	`is not recognized as (?:an internal|the name|a name)|^Command '\S+ not found|^Permission denied \(`,

	// Browsers and servers.
	`^(?:(?i:net)::|Error code: )`+browserCode+`|\bnet::ERR_|^HTTP ERROR [45]\d\d|^HTTP/[\d.]+ [45]\d\d\b`,
	`^(?:GET|POST|PUT|DELETE) http\S+ [45]\d\d \(|^Cannot (?:GET|POST) /|^Whitelabel Error Page`,

	// The same in Chinese.
	`^(?:\S+ ?: ?){0,4}(?:致命|严重|语法|编译)?错误(?:代?码)? ?(?:\d+ ?)?: ?\S`,
	`^`+origin+`(?:无法|不能|无效|未知|缺少|未预期|未识别|未终止|不匹配|.*(?:(?:失败|出错|错误|不存在)(?:$|[:。])|不是一个.*命令))`,
	`: ?`+systemErrorZh+`\p{Han}{0,6}(?:[。.]?$|: )`,
	`^(?:段错误|已放弃|已杀死|总线错误)(?:$| ?\()|核心已转储|^冲突 ?\(|不是内部或外部命令`,
	`(?:^|[,:] ?)`+some+` ?个(?:错误|失败|测试失败)(?:$|[,。])|(?:^|, ?)失败:? ?`+some+` ?[个条项]?(?:$|[,。])`,
)

// A message is a short sentence, as in a dialog, a banner or an error page.
// People write such sentences too, so its surroundings count for more.
var message = anyOf(
	`^(?:(?:Network|Connection|Server|Unexpected|Unknown|Internal(?: server)?|Application) error[.:,]|Error(?::| -) \w|Error (?:while |during |[a-z]+ing (?:the|to|from|a|file|data|page)\b|(?:load|open|read|writ|sav|connect|fetch|establish|send|mount|creat|start|pars|process|updat|upload|download|install|copy|delet|launch|runn|execut)ing ))`,
	`^(?:(?:Sorry|Oops|Whoops|Hmm)\W+)?(?:(?:We|we)(?:'re| are| were)? )?(?:Can ?not|Can't|Could not|Couldn't|Unable to|Failed to) [a-z]`,
	`^(?:(?:Sorry|Oops|Whoops|Hmm)\W+|We(?:'re| are| were)? )(?:[Ww]e(?:'re)? )?(?:could not|couldn't|unable to|can't (?:find|connect|reach)|having trouble) `,
	`^`+subject+`(?:(?:could not|couldn't) be (?:\w+ed|made|written|run|set|shown)\b|(?:was|were|has been) (?:declined|denied|refused|unsuccessful|not (?:saved|sent|delivered|found))`+stop+`)`,
	`^`+subject+`(?:could not|couldn't|can ?not|can't) (?:be (?:reached|opened|found|saved|loaded|completed|sent|displayed|read|started|installed|verified|established|played|processed|deleted|copied)|find|open|connect|start|access|establish|load)\b`,
	`^`+subject+`(?:has |have )?[Ff]ailed(?:`+stop+`| [A-Z]| (?:with|after|in) (?:\d|exit|status|code|error)| to (?:load|start|open|connect|save|send|install|compile|build|sync|launch|upload|download|update)\b| (?:because|due to) | for ['"]| \d+ \w+ ago$)`,
	`^`+subject+`(?:(?:is not|isn't|not|has stopped|stopped) (?:responding|working)|(?:has )?crashed|(?:has )?(?:quit|closed|stopped|exited|terminated) unexpectedly|keeps stopping|is(?: not|n't) available$|refused to connect|took too long to respond|timed out|is (?:corrupt(?:ed)?|damaged))(?:`+stop+`| and )`,
	`^(?:(?:Sorry|Oops|Whoops|We're sorry)\W+(?:but )?[SsAa]|[SA])(?:omething(?:'s| has)? (?:went|gone) wrong|n? (?:\w+ ){0,2}(?:error|exception|problem) (?:has )?occurred)`,
	`^(?:There was an? (?:\w+ )?(?:error|problem)|(?:Sorry, )?`+subject+`(?:has )?(?:encountered|experienced|ran into) an? (?:\w+ )?(?:error|problem))`,
	`^(?:(?:Permission|Access) (?:is )?[Dd]enied|Connection (?:to (?:\w+ ){1,2})?(?:was )?(?:refused|lost|reset)|(?:Page|File|Server) [Nn]ot [Ff]ound|Message not (?:sent|delivered)|Out of memory|No space left on device|No internet(?: connection)?|(?:The )?[Dd]isk (?:is )?full|(?:There is n|N)ot enough (?:disk space|space|memory)(?: \w+){0,5})`+stop,
	`^You (?:do not|don't) have (?:the |sufficient )?permissions? |^(?:The|Your) (?:\w+ ){1,4}is (?:incorrect|invalid|not valid)`+stop,
	`^[^.!]{0,50}(?:declined|didn't work|went wrong|unavailable|not available|invalid|expired|error)[.!,] (?:[Pp]lease t|T)ry again|^Some checks were not successful`,
	`^(?:Invalid|Incorrect|Wrong) (?:username|password|credentials|email)|^Aw, Snap|^Your connection (?:is not private|was interrupted)|^Problem loading page|^Page Unresponsive|^[45]\d\d\. That's an error|^Server Error in '`,

	`^出错[了啦](?:$|[!,。])`,
	`^(?:很?抱歉, ?)?[^,。:]{0,16}(?:无法|未能|^不能)(?:\p{Han}{0,2})(?:打印|导[入出]|提交|执行|挂载|连接|访问|打开|保存|加载|读取|写入|启动|完成|找到|显示|处理|运作|运行|安装|解析|创建|删除|发送|登录|获取|识别|播放|同步|下载|上传|复制|更新)(?:[^的]|$)`,
	`^(?:很?抱歉, ?)?[^,。:]{0,20}(?:[^\s,。:]{2} ?(?:失败|出错)|(?:发生|出现|遇到)了?(?:一个)?(?:未知|意外|严重)?(?:错误|异常|问题)|(?:网络|连接|系统|服务器?|内部|未知|密码|参数|请求)(?:错误|异常|超时))[了啦]?(?:$|[.!,。:]| ?\(|请|点击|重试$)`,
	`^(?:发生|出现)了?(?:未知|意外)?错误|^(?:(?:糟糕|喔唷|抱歉), ?)?[^,。:]{0,16}(?:[未无]响应|没有响应|已停止(?:工作|运行)|已崩溃|崩溃[了啦]|不正确|不可用|未通过|意外(?:退出|终止|关闭)|已损坏|空间不足|内存不足|连接已?[中断][断开]|拒绝了.*连接)(?:$|[.!,。)])`,
	`^(?:(?:系统)?找不到|您?没有权限|未连接到|权限不[够足]|拒绝访问|访问被拒绝|(?:404 ?)?(?:页面|文件)(?:不存在|未找到)|您的连接不是私密)[^,。]{0,16}(?:$|[.!,。])`,
	`^[^,。:]{2,12}, ?请稍[后候][重再]试|^[^,。:]{2,8}(?:过期|失效|无效), ?请重新`,
)

// A heading is a word or two on their own, as in a dialog's title. They are as
// often a name in source code or an entry in a manual.
var heading = anyOf(
	`^(?:(?:Application|Fatal|System|Server|Internal Server|Network|Connection|(?:Unhandled )?Runtime|Database|Critical|Unexpected|Unknown|Script|Sync|Build|Login) [Ee]rror|Error|ERROR|FAIL|FAILED|错误)!?$`,
	`^(?:Not Found|Forbidden|Bad Gateway|Service Unavailable)$|^`+browserCode,
	`^[45]\d\d\W{1,3}(?i:(?:page )?not found|forbidden|unauthorized|bad (?:gateway|request)|internal server error|service (?:temporarily )?unavailable|gateway time-?out)$`,
)

// A harmless line has the form of a report, and reports no error.
var harmless = anyOf(
	`(?i)^(?:\S+ ?: ?){0,4}(?:warning|note|hint|help|info|debug|警告|附注|提示)(?:\[\S+\])? ?:|^\[?(?:WARN|INFO|DEBUG)|^npm (?:warn|notice)|\[-W[a-z]`,
	`^(?:--- )?(?:PASS|SKIP|ok\b|=== RUN)|result: ok|^[✓✔√]|^[vV] [a-z]`,
	// A function's documentation of what it raises.
	`^\S+(?:Error|Exception): (?i:if|when|raised|thrown|on|in case|for) |^\S+Error: (?:如果|当)`,
	// What a test logs is no failure yet.
	`^\w+_test\.go:\d+: `,
	// The subject of a commit, or a field of a document.
	`(?i)^(?:fix|feat|chore|docs?|test|refactor|todo|bug|re|subject|title|name|description|summary|message|msg|text|label|reason|example|usage|default|returns?|raises?|throws)(?:\(\S+\))?: `,
)
