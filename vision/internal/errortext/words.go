package errortext

// No list knows every program's messages, but few words tell of a failure.
// These are the words, by the part that they play in a sentence.
const (
	// stop is the end of a clause.
	stop   = `(?:$|[.!:;,]+(?: |$)| [-(]|\.\.\.)`
	stopZh = `[了啦]?(?:$|[.!,。:;)]| ?\(|请|点击|重试$)`

	cannot = `(?:can ?not|can't|could not|couldn't|unable to|(?:not|n't)(?: been)? able to|failed to)`
	// faulty stands before the thing that is at fault.
	faulty = `(?:invalid|illegal|incorrect|unrecogni[sz]ed|unsupported|unexpected|unterminated|unmatched|malformed|incompatible|insufficient|no such|not a valid|not enough|too (?:many|few))`
	// outcome stands after it.
	outcome = `(?:failed|denied|refused|aborted|crashed|timed out|(?:limit|quota) exceeded|(?:card|payment) declined|unsuccessful|unreachable|went wrong|gone wrong|unexpectedly|` +
		`(?:is|are|was|were|has|has been) (?:\w+ly )?(?:rejected|declined|invalid|incorrect|corrupt(?:ed)?|damaged|unavailable|interrupted|lost|reset by \w+|expired|full|too (?:big|large|long|short))|` +
		`(?:not|\w+n't)(?: be| been)? (?:found|exist|match|allowed|permitted|supported|recogni[sz]ed|defined|valid|available|compatible|successful|respond(?:ing)?|working|saved|sent|delivered)|` +
		`(?:was|were)(?: not|n't) \w+ed|stopped (?:responding|working))`
	// complaint is how a program's complaint begins.
	complaint = `(?:(?:` + cannot + `|` + faulty + `|error|failed|unknown|missing|undefined|bad) [^\s#/]|` +
		`no (?:module named|rule to|matches found|space left|route to)|not (?:an?|in|found) |(?:syntax|parse) error|division by|double free|command not found)`

	cannotZh  = `(?:无法|未能|找不到|未找到|没有找到|没有[^,。]{0,8}权限|无权|不支持|无效的|未知的|非法的)`
	outcomeZh = `(?:失败|出错|无效|不正确|不存在|不可用|不足|不够|不兼容|不匹配|未通过|未找到|被?拒绝(?:访问|连接)?|不能为空|过大|[未无]响应|没有响应|崩溃|已损坏|已过期|已停止(?:工作|运行)|` +
		`意外(?:退出|终止|关闭)|连接已?[中断][断开]|(?:连接|请求|操作|响应)已?超时|(?:发生|出现|遇到)[^,。]{0,6}(?:错误|异常|问题)|(?:网络|连接|系统|服务器?|内部|未知|密码|参数|请求)(?:错误|异常))`
)

// badNews matches a line with any such word, whatever part it plays.
var badNews = anyOf(
	`(?i)(?:^|[ (])(?:errors?|err|failure|fatal|aborting|rejected|corrupt(?:ed)?|ambiguous|unknown \w+:|by zero|line \d+|not (?:installed|running|set|an?|in)|`+cannot+`|`+faulty+`|`+outcome+`)(?:$|[ ,:!)]|\.(?: |$))`,
	`错误|不是|不能|不允许|损坏|`+cannotZh+`|`+outcomeZh,
)

// objection matches words that are too common to tell of a failure, except in
// all that a command has to say.
var objection = anyOf(
	`(?i)(?:^|: |- )(?:not|missing|unknown|bad) \w|: no \w|\b(?:is not|isn't|must|you need to|expected|requires|already exists|is a directory)\b`,
	`缺少|必须|需要|无此|没有|未知|未预期|未绑定`,
)

// allClear matches what turns those words into good news. OCR reads a dotted zero in many ways.
var allClear = anyOf(
	`(?i)(?:^|[ (,])(?:[0OQ©®@689eé]|no|zero|without|none|nothing)(?: \w+){0,2} ?(?:error|fail|issue|problem)|(?:errors?|failed|failures?) ?[:=]? ?[0OQ©®@689](?:$|[ ,.)])`,
	`(?i)\b(?:ok|pass(?:ed|ing)?|succe(?:ss|ed)\w*|done|warn\w*|skip\w*|ignor\w*|as expected|fix\w*|handl\w*|rate|using|creating|if|undone|(?:for|about|on) errors?|to (?:do|be done|download)|up.to.date)\b`,
	`\b[\da-f]{7,12}\]? [A-Z]`, // a commit's subject
	`[0O©无] ?[个条项]? ?(?:错误|失败)|(?:错误|失败):? ?[0O©]|(?:没有|未)(?:发现|检测到)?(?:任何)?(?:错误|失败|问题)|成功|完成|撤[销消]|恢复|通过|警告|忽略|修复|处理|无需|最新|没有(?:要|需要)`,
)

// subject is a few words that name a thing.
const subject = `(?:"[^"]+" |[A-Z\d'][^\s,:;]* )(?:[^\s,:;]+ ){0,5}?`

// A message is a sentence that says that something failed, as in a dialog, a
// banner or an error page. People write such sentences too.
var message = anyOf(
	`^(?:(?:Sorry|Oops|Whoops|Hmm|We(?:'re| are) sorry)\W+(?:but )?(?:\S+ ){0,3}?|(?:\S+ ){0,2}[Ee]rror[.:,] (?:\S+ ){0,3}?)(?i:`+cannot+`|`+outcome+`|having trouble|an? (?:\w+ )?error)\b`,
	`^(?i:`+cannot+`) \pL|^(?i:`+faulty+`) (?:\S+ ){0,3}?\S+?`+stop,
	`^`+subject+`(?i:`+outcome+`)(?:`+stop+`| (?:with|after|at|because|due|while|and) |(?: in| for| on| by) [^a-z]| to (?:load|start|open|connect|save|send|install|compile|build|sync|launch|upload|download|update|respond)\b| \d+ \w+ ago$)`,
	`^`+subject+`(?:could not|couldn't|unable to|(?:not|n't)(?: been)? able to|(?:can ?not|can't) (?:be (?:\w+ed|found|read|sent|empty)|find|open|connect|start|access|load|reach))\b`,
	`^(?:An?|There (?:was|is) an?|`+subject+`(?:encountered|experienced|ran into) an?) (?:\w+ ){0,2}(?:error|exception|problem)(?: (?:has |was )?(?:occurred|encountered)| (?:while|with|and|\w+ing) |`+stop+`)`,
	`^(?:(?:Network|Connection|Server|Unknown|Internal(?: server)?|Application) error[.:,]|Error(?::| -) \w|(?:Error|Failed) (?:while |during |[a-z]+ing [^io])|Something(?:'s| has)? (?:went|gone) wrong)`,
	`^[^.!]{0,60}[.!,] (?:[Pp]lease t|T)ry again|^You (?:do not|don't) have (?:the |sufficient )?(?:permissions?|access) |^You are not (?:allowed|authori[sz]ed) `,
	`^(?:Connection (?:lost|reset)|Out of memory|No space left on device|No internet(?: connection)?|Disk full|There is not enough \w+)\b|^Wrong (?:username|password)`,
	`^Aw, Snap|^Your connection is not private|^Problem loading page|^Page Unresponsive|^[45]\d\d\. That's an error|^Server Error in '`,

	`^(?:(?:很?抱歉|糟糕|喔唷|由于[^,。]+), ?)?[^,。:]{0,20}(?:`+cannotZh+` ?[\pL"](?:[^的]{3}|[^的]{1,2}$)|找不到\pL|`+outcomeZh+stopZh+`)`,
	`^[^,。:]{2,12}, ?请(?:稍[后候][重再]试|重试)|^您的连接不是私密|^不能(?:打开|连接|保存)`,
)

// A heading is a name for an error on its own, as in a dialog's title. It is as
// often a name in source code or an entry in a manual.
var heading = anyOf(
	`^(?:(?:Application|Fatal|System|Server|Internal Server|Network|Connection|(?:Unhandled )?Runtime|Database|Critical|Unexpected|Unknown|Script|Sync|Build|Login) [Ee]rror|Error|ERROR|FAIL|FAILED|错误)!?$`,
	`^(?:Not Found|Forbidden|Bad Gateway|Service Unavailable)$|^`+browserCode,
	`^[45]\d\d\W{1,3}(?i:(?:page )?not found|forbidden|unauthorized|bad (?:gateway|request)|internal server error|service (?:temporarily )?unavailable|gateway time-?out)$`,
)
